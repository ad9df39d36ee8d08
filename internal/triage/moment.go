package triage

import (
	"cmp"
	"slices"
	"strings"

	"credence/internal/unusual"
)

const (
	// A lighter finding than routineWeight is no evidence, and one of tellingWeight is held if it is raised.
	routineWeight, tellingWeight = 0.3, 1
	// However low the threshold, lighter evidence than strongWeight supports no other, and is learned like any.
	strongWeight = 4
	// maxFindings bounds those of one sensor in a moment. Further ones would add little.
	maxFindings = 24
	// maxSupport is how many times its own weight a moment can gain from strong evidence nearby. So routine alerts gain nothing.
	maxSupport = 3
)

type finding struct {
	cell
	unusual.Finding
	// weight is the finding's, less what it has lost with time.
	weight float64
}

// moment is a host's window with some evidence.
type moment struct {
	window   int64
	host     string
	findings []finding
	telling  []*unusual.Track
	// counts, first and last cover the routine alerts too.
	counts      counts
	first, last Instant
	// own is the fused weight of the findings, and base adds the host's earlier ones.
	own, base float64
	sensors   []SensorMass
	support   support
	raised    bool
}

// counts are of alerts, and of those among them that have both ends inside: suffered, and sent.
type counts struct{ alerts, suffered, sent int }

func (c *counts) add(other counts) {
	*c = counts{c.alerts + other.alerts, c.suffered + other.suffered, c.sent + other.sent}
}

// distinct counts once what one of the hosts sent and another suffered.
func (c counts) distinct() int { return c.alerts - min(c.suffered, c.sent) }

// weigh returns the moment of a host's cells, or nil if all are routine.
func weigh(norm *unusual.Norm, window int64, cells []cell) *moment {
	var findings []finding
	for i := range cells {
		if found := norm.Weigh(cells[i].track, cells[i].alerts); found.Weight() >= routineWeight {
			findings = append(findings, finding{cells[i], found, found.Weight()})
		}
	}
	if findings == nil {
		return nil
	}
	m := &moment{window: window, host: cells[0].track.Host, first: cells[0].first, last: cells[0].last}
	for _, c := range cells {
		m.first, m.last = min(m.first, c.first), max(m.last, c.last)
		if c.track.Sent {
			m.counts.add(counts{alerts: c.alerts, sent: c.inner})
		} else {
			m.counts.add(counts{alerts: c.alerts, suffered: c.inner})
		}
	}
	sortFindings(findings)
	for _, f := range findings {
		if f.weight >= tellingWeight {
			m.telling = append(m.telling, f.track)
		}
	}
	if m.findings = findings; len(findings) > maxFindings {
		m.findings = nil
		sensors := bySensor(findings)
		slices.SortStableFunc(sensors, func(a, b []finding) int { return cmp.Compare(b[0].weight, a[0].weight) })
		for _, ofSensor := range sensors[:min(len(sensors), maxSensors)] {
			m.findings = append(m.findings, ofSensor[:min(len(ofSensor), maxFindings)]...)
		}
	}
	return m
}

// sortFindings orders them by sensor, and the heaviest first.
func sortFindings(findings []finding) {
	slices.SortStableFunc(findings, func(a, b finding) int {
		return cmp.Or(strings.Compare(a.track.Sensor, b.track.Sensor), cmp.Compare(b.weight, a.weight))
	})
}

func bySensor(sorted []finding) (runs [][]finding) {
	for start, end := 0, 1; start < len(sorted); end++ {
		if end == len(sorted) || sorted[end].track.Sensor != sorted[start].track.Sensor {
			runs, start = append(runs, sorted[start:end]), end
		}
	}
	return runs
}

// consider takes support in place of the moment's present one, if it adds more.
func (m *moment) consider(s support) {
	if s.weight = min(s.weight, maxSupport*m.own); s.weight > m.support.weight {
		m.support = s
	}
}

// total is the weight of Dempster's rule on the moment's own mass and that of its support.
func (m *moment) total() float64 { return m.own + m.support.weight }

func (m *moment) heaviest() finding {
	return slices.MaxFunc(m.findings, func(a, b finding) int { return cmp.Compare(a.weight, b.weight) })
}
