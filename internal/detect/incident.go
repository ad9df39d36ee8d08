package detect

import (
	"context"
	"slices"

	"credence/internal/baseline"
	"credence/internal/fusion"
	"credence/internal/halt"
	"credence/internal/testbed"
)

// maxHosts bounds those that an incident lists.
const maxHosts = 20

// Incident is a run of alarms with its explanation.
type Incident struct {
	fusion.Incident
	Hosts  []string `json:"hosts,omitempty"`
	Reason string   `json:"reason,omitempty"`
	// Signal is what the reason speaks of, if that has a Trace.
	Signal string   `json:"signal,omitempty"`
	Trace  []Sample `json:"trace,omitempty"`

	// lead is its strongest cause, from the window that starts at strongest, and second that of another source.
	lead, second cause
	strongest    int64
	// told is a live classifier's reason so far.
	told string
}

// cause is what one source held against a window.
type cause struct {
	baseline.Finding
	source string
}

// Detection is what a detector makes of a scenario.
type Detection struct {
	fusion.Scores
	Incidents []Incident
}

// Detect scores a scenario, which needs no labels, and explains its incidents. Check says what it leaves out.
func (d *Detector) Detect(ctx context.Context, scenario *testbed.Scenario) (found Detection, err error) {
	defer halt.Catch(&err)
	if d.Baseline == nil {
		found.Scores = halt.Must(d.scoreByClassifiers(ctx, scenario))
		d.explainClassifiers(ctx, halt.Must(d.match(scenario)), &found)
		return found, nil
	}
	all, _, err := d.matchSites(scenario)
	if err != nil {
		return found, err
	}
	var alarms alarmsAt
	found.Scores, alarms = d.scoreByBaseline(ctx, all)
	found.Incidents = d.gather(ctx, found.Scores, alarms.causes)
	return found, nil
}

func (d *Detector) gather(ctx context.Context, scores fusion.Scores, causes func(fusion.Window) []cause) (closed []Incident) {
	var g gatherer
	for w := range halt.Must(fusion.NewFuser(d.Fuse, fusion.State{})).Fuse(halt.On(ctx), scores) {
		closed = append(closed, g.add(w, d.Fuse, causes)...)
	}
	return append(closed, g.close()...)
}

// gatherer makes incidents of windows, one at a time.
type gatherer struct {
	runs fusion.Incidents
	// open is nil between incidents.
	open *Incident
}

// add returns the incident that a window ends, if any.
func (g *gatherer) add(w fusion.Window, settings fusion.Settings, causes func(fusion.Window) []cause) (closed []Incident) {
	g.runs.Add(w, settings.Window)
	if w.Decision != fusion.Attack {
		return g.close()
	}
	run := g.runs.List[len(g.runs.List)-1]
	if g.runs.List = append(g.runs.List[:0], run); run.Windows == 1 {
		closed, g.open = g.close(), &Incident{}
	}
	g.open.Incident = run
	for _, c := range causes(w) {
		g.open.take(c, w.Start.UnixNano())
	}
	return closed
}

func (g *gatherer) close() (closed []Incident) {
	if g.open != nil {
		closed, g.open = []Incident{*g.open}, nil
	}
	return closed
}

func (i *Incident) take(c cause, window int64) {
	switch {
	case c.Strength > i.lead.Strength && c.source == i.lead.source:
		i.lead, i.strongest = c, window
	case c.Strength > i.lead.Strength:
		i.lead, i.second, i.strongest = c, i.lead, window
	case c.Strength > i.second.Strength && c.source != i.lead.source:
		i.second = c
	}
	for _, host := range c.Hosts {
		if len(i.Hosts) < maxHosts && !slices.Contains(i.Hosts, host) {
			i.Hosts = append(i.Hosts, host)
		}
	}
	if i.Reason, i.Signal = i.lead.Reason+".", i.lead.Signal; i.second.Reason != "" && i.second.Reason != i.lead.Reason {
		i.Reason += " Also, " + i.second.Reason + "."
	}
}
