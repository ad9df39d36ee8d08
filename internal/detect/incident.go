package detect

import (
	"cmp"
	"context"
	"slices"
	"time"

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

	// lead is a classifier's strongest cause, or the first of a baseline's that has a signal. Its window starts at strongest.
	lead      cause
	strongest int64
	story     story
	// told is a live classifier's reason so far.
	told string
}

// cause is what one source held against a window.
type cause struct {
	baseline.Finding
	source string
	// scored marks that of a classifier, which is explained later.
	scored bool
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
	g := d.newGatherer()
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

// newGatherer lets an incident in tables pause, as a fault near the noise comes and goes. In traffic each alarm is an event of its own.
func (d *Detector) newGatherer() (g gatherer) {
	const pauseWindows, longestPause = 30, 5 * time.Minute
	if d.Baseline != nil && d.sitesFor(true) == nil {
		g.runs.Pause = min(pauseWindows*d.Fuse.Window, longestPause)
	}
	return g
}

// add returns the incident that a window ends, if any.
func (g *gatherer) add(w fusion.Window, settings fusion.Settings, causes func(fusion.Window) []cause) (closed []Incident) {
	g.runs.Add(w, settings.Window)
	if w.Decision != fusion.Attack {
		if g.runs.Waits(w.Start.Add(settings.Window)) {
			return nil
		}
		return g.close()
	}
	run := g.runs.List[len(g.runs.List)-1]
	if g.runs.List = append(g.runs.List[:0], run); run.Windows == 1 {
		closed, g.open = g.close(), &Incident{}
	}
	g.open.Incident = run
	g.open.take(causes(w), w.Start.UnixNano())
	return closed
}

// clone returns a gatherer that can go on by itself.
func (g gatherer) clone() gatherer {
	g.runs.List = slices.Clone(g.runs.List)
	for i, run := range g.runs.List {
		g.runs.List[i].Distrusted = slices.Clone(run.Distrusted)
	}
	if g.open != nil {
		g.open = new(*g.open)
		g.open.Hosts, g.open.story = slices.Clone(g.open.Hosts), g.open.story.clone()
	}
	return g
}

func (g *gatherer) close() (closed []Incident) {
	if g.open != nil {
		closed, g.open = []Incident{*g.open}, nil
	}
	return closed
}

// take adds the causes of a window.
func (i *Incident) take(causes []cause, window int64) {
	slices.SortStableFunc(causes, func(a, b cause) int { return cmp.Or(cmp.Compare(b.Rank, a.Rank), cmp.Compare(b.Strength, a.Strength)) })
	for _, c := range causes {
		if c.scored {
			if c.Strength > i.lead.Strength {
				i.lead, i.strongest = c, window
			}
			continue
		}
		if i.story.add(c, window) {
			if i.Reason = i.story.String(); i.Signal == "" {
				i.lead, i.strongest, i.Signal = c, window, c.Signal
			}
		}
		for _, host := range c.Hosts {
			if len(i.Hosts) < maxHosts && !slices.Contains(i.Hosts, host) {
				i.Hosts = append(i.Hosts, host)
			}
		}
	}
}
