package triage

import (
	"cmp"
	"slices"
	"strings"

	"credence/internal/unusual"
)

// An incident describes its strongest maxPeaks hosts and maxEvidence signatures.
const maxPeaks, maxEvidence = 50, 200

// Incident is evidence on some hosts over a stretch of time. That of each
// host spans at least half of its windows, with no pause of over five.
type Incident struct {
	// Number counts incidents in the order of their opening.
	Number int `json:"number"`
	// Open is set in all reports but the last, as hosts may still join or leave.
	Open bool `json:"open,omitempty"`
	// Start and End are the times of its first and last alerts, and Raised when it could first be told.
	Start  Instant `json:"start"`
	End    Instant `json:"end"`
	Raised Instant `json:"raised"`
	// Hosts, Peaks and Evidence have the strongest first.
	Hosts    []string   `json:"hosts"`
	Peaks    []Peak     `json:"peaks"`
	Evidence []Evidence `json:"evidence"`
	// Alerts counts the routine ones too, in the windows that had evidence.
	Alerts int `json:"alerts"`
}

// Peak is a host's strongest window.
type Peak struct {
	Host      string       `json:"host"`
	Time      Instant      `json:"time"`
	Sensors   []SensorMass `json:"sensors"`
	Support   Support      `json:"support,omitzero"`
	Belief    float64      `json:"belief"`
	Threshold float64      `json:"threshold"`
}

// Evidence is the unusual alerts of one kind on one of an incident's hosts.
type Evidence struct {
	Host string `json:"host"`
	unusual.Kind
	Peers  []string `json:"peers,omitempty"`
	Alerts int      `json:"alerts"`
	First  Instant  `json:"first"`
	Last   Instant  `json:"last"`
	// Finding is that of its strongest window, which had Most alerts.
	unusual.Finding
	Most int `json:"most"`
}

// spell is one host's raised windows, with no long pause.
type spell struct {
	first, last, raised int64
	start, end          Instant
	counts              counts
	// peak is its strongest moment, and bar the threshold then.
	peak     *moment
	bar      float64
	evidence []Evidence
	// ended is set once no window can join it.
	ended bool
	// named is set once an open report has named it, and founded is the number of the incident that opened with it.
	named   bool
	founded int
}

func (s *spell) windows() int64 { return s.last - s.first + 1 }

func (s *spell) add(m *moment, bar float64) {
	s.last, s.end = max(s.last, m.window), max(s.end, m.last)
	if s.counts.add(m.counts); s.peak == nil || m.total() > s.peak.total() {
		s.peak, s.bar = m, bar
	}
	for _, f := range m.findings {
		at := slices.IndexFunc(s.evidence, func(e Evidence) bool { return e.Kind == f.track.Kind })
		if at < 0 {
			at, s.evidence = len(s.evidence), append(s.evidence, Evidence{Host: m.host, Kind: f.track.Kind, First: f.first, Last: f.last})
		}
		e := &s.evidence[at]
		e.Alerts, e.First, e.Last = e.Alerts+f.alerts, min(e.First, f.first), max(e.Last, f.last)
		if f.Weight() > e.Weight() {
			e.Finding, e.Most, e.Peers = f.Finding, f.alerts, slices.Clone(f.peers.list())
		}
	}
	if len(s.evidence) > maxEvidence {
		s.evidence = strongest(s.evidence)
	}
}

func strongest(evidence []Evidence) []Evidence {
	slices.SortStableFunc(evidence, func(a, b Evidence) int { return cmp.Compare(b.Weight(), a.Weight()) })
	return evidence[:min(len(evidence), maxEvidence)]
}

func (s *spell) describe() Peak {
	m := s.peak
	p := Peak{Host: m.host, Time: StartOf(m.window), Sensors: m.sensors, Belief: Belief(m.total()), Threshold: Belief(s.bar)}
	if near := m.support; near.weight > 0 {
		p.Support = Support{Cause: near.Cause, Mass: Belief(near.weight), Host: near.Host}
		if near.Cause != Earlier {
			p.Support.Windows = max(near.window-m.window, m.window-near.window)
		}
	}
	return p
}

// describe returns the incident that some spells make.
func describe(number int, spells []*spell) Incident {
	spells = slices.SortedFunc(slices.Values(spells), func(a, b *spell) int {
		return cmp.Or(cmp.Compare(b.peak.total(), a.peak.total()), strings.Compare(a.peak.host, b.peak.host))
	})
	i := Incident{Number: number, Start: spells[0].start, End: spells[0].end, Raised: StartOf(spells[0].raised + 1)}
	var all counts
	for _, s := range spells {
		i.Start, i.End, i.Raised = min(i.Start, s.start), max(i.End, s.end), min(i.Raised, StartOf(s.raised+1))
		i.Hosts, i.Evidence = append(i.Hosts, s.peak.host), append(i.Evidence, s.evidence...)
		if all.add(s.counts); len(i.Peaks) < maxPeaks {
			i.Peaks = append(i.Peaks, s.describe())
		}
	}
	i.Alerts, i.Evidence = all.distinct(), slices.Clone(strongest(i.Evidence))
	return i
}

// Attack is a marked attack, which includes its end. Without Hosts it is on all. A triage never sees one.
type Attack struct {
	Start, End Instant
	Hosts      []string
}
