package triaging

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"credence/internal/experiment"
	"credence/internal/lists"
	"credence/internal/report"
	"credence/internal/triage"
	"credence/internal/words"
)

// Line is an incident as a command prints it.
type Line struct {
	Start    string  `json:"start" label:"Start"`
	End      string  `json:"end" label:"End"`
	Hosts    string  `json:"hosts" label:"Hosts"`
	Belief   float64 `json:"belief" label:"Belief"`
	Reason   string  `json:"reason" label:"Why"`
	Alerts   int     `json:"alerts" label:"Alerts"`
	Incident int     `json:"incident" label:"Incident"`
	Status   string  `json:"status" label:"Status"`
	Raised   string  `json:"raised" label:"Raised"`
}

// Lines returns the incidents of a triage that has ended, in time order.
func Lines(ctx context.Context, s experiment.Spec, results experiment.Results) ([]Line, error) {
	v, err := experiment.ViewOf[spec, trial, result, detail](ctx, s, results)
	if err != nil {
		return nil, err
	}
	d, err := v.Detail(1)
	return lists.Map(d.Incidents, lineOf), err
}

func stamp(t triage.Instant) string { return t.Time().Format(time.RFC3339Nano) }

func lineOf(i triage.Incident) Line {
	hosts := lists.Map(i.Hosts, func(host string) string { return strings.ReplaceAll(host, ";", ",") })
	belief := math.Round(beliefOf(i)*1000) / 1000
	line := Line{stamp(i.Start), stamp(i.End), strings.Join(hosts, ";"), belief, reason(i), i.Alerts, i.Number, "closed", stamp(i.Raised)}
	if i.Open {
		line.Status = "open"
	}
	return line
}

func beliefOf(i triage.Incident) float64 { return i.Peaks[0].Belief }

// reason tells of the strongest host's most telling signature, and of what backs it.
func reason(i triage.Incident) string {
	peak := i.Peaks[0]
	evidence := lists.Where(i.Evidence, func(e triage.Evidence) bool { return e.Host == peak.Host })
	if evidence == nil {
		evidence = i.Evidence
	}
	// The lead is of the strongest minute, whose masses the page shows.
	lead := mostTelling(evidence, func(e triage.Evidence) bool {
		return e.First.Window() <= peak.Time.Window() && peak.Time.Window() <= e.Last.Window() &&
			slices.ContainsFunc(peak.Sensors, func(s triage.SensorMass) bool { return s.Sensor == e.Sensor })
	})
	text := fmt.Sprintf("%s reports %s%s: %s", lead.Sensor, quoted(lead.Name), placeOf(lead), why(lead))
	others := lists.Where(evidence, func(e triage.Evidence) bool { return e.Name != lead.Name })
	switch {
	case len(others) == 1:
		text += fmt.Sprintf("; also %s from %s", quoted(others[0].Name), others[0].Sensor)
	case len(others) > 1:
		// Another sensor's word says more than a second of the same one's, unless that is rarer than the lead.
		second := mostTelling(others, func(e triage.Evidence) bool { return e.Sensor != lead.Sensor || e.Anywhere < lead.Anywhere })
		text += fmt.Sprintf("; also %d other unusual signatures, such as %s from %s", len(others), quoted(second.Name), second.Sensor)
	}
	if len(i.Hosts) > 1 {
		text += "; " + report.Count(len(i.Hosts)-1, "more host") + " at the same time"
	}
	if s := peak.Support; (s.Cause == triage.After || s.Cause == triage.Before) && !covers(i, peak) {
		text += "; " + supportOf(peak)
	}
	return text + "."
}

// mostTelling picks from the preferred evidence, if there is any. Of the heavy ones the
// rarest says most, as a sensor that repeats another often has one name for all.
func mostTelling(evidence []triage.Evidence, prefer func(triage.Evidence) bool) triage.Evidence {
	if preferred := lists.Where(evidence, prefer); preferred != nil {
		evidence = preferred
	}
	heavy := lists.Where(evidence, func(e triage.Evidence) bool { return e.Weight() >= 0.6*evidence[0].Weight() })
	return slices.MinFunc(append(heavy, evidence[0]), func(a, b triage.Evidence) int { return cmp.Compare(a.Anywhere, b.Anywhere) })
}

// covers reports whether a peak's support is part of the incident itself.
func covers(i triage.Incident, p triage.Peak) bool {
	window := p.Time.Window() - p.Support.Windows
	if p.Support.Cause == triage.Before {
		window = p.Time.Window() + p.Support.Windows
	}
	return slices.Contains(i.Hosts, p.Support.Host) && i.Start.Window() <= window && window <= i.End.Window()
}

func quoted(name string) string {
	const longest = 120
	if len(name) > longest {
		name = words.Cut(name, longest) + "…"
	}
	return "“" + name + "”"
}

func placeOf(e triage.Evidence) string {
	peers := strings.Join(e.Peers, ", ")
	switch {
	case e.Host == triage.NoHost:
		return ""
	case peers == "":
		return " on " + e.Host
	case e.Sent:
		return " from " + e.Host + " to " + peers
	}
	return " on " + e.Host + " from " + peers
}

// why says what makes evidence unusual.
func why(e triage.Evidence) string {
	var causes []string
	switch here, anywhere := int(math.Ceil(e.Here)), int(math.Ceil(e.Anywhere)); {
	case e.Flood > 3*e.Rarity && here > 0:
	case anywhere == 0:
		causes = append(causes, "never seen before")
	case e.Host == triage.NoHost:
		causes = append(causes, "seen in only "+report.Count(anywhere, "earlier hour"))
	case here == 0:
		causes = append(causes, "new on this host")
	default:
		causes = append(causes, "seen on this host in only "+report.Count(here, "earlier hour"))
	}
	switch peak := int(math.Round(e.Peak)); {
	case e.Flood < min(1, e.Rarity):
	case peak == 0:
		causes = append(causes, report.Count(e.Most, "alert")+" in a minute")
	case e.Most > 2*peak:
		causes = append(causes, fmt.Sprintf("%s in a minute where the most had been %s", report.Count(e.Most, "alert"), report.Thousands(peak)))
	default:
		causes = append(causes, "kept up for longer than usual")
	}
	return strings.Join(causes, ", and ")
}

func supportOf(p triage.Peak) string {
	s, where := p.Support, " on "+p.Support.Host
	switch s.Host {
	case triage.NoHost:
		where = ""
	case p.Host:
		where = " on this host"
	}
	switch {
	case s.Cause == triage.Earlier:
		return "other unusual alerts" + where + " shortly before"
	case s.Windows == 0:
		return "together with strong evidence" + where
	}
	return fmt.Sprintf("%s %s strong evidence%s", report.Seconds((time.Duration(s.Windows) * triage.Window).Seconds()), s.Cause, where)
}
