// Package triage fuses a flood of alerts into a few incidents, without labels. It takes
// one alert at a time, uses only the past, and its memory is bounded. docs/methods/triage.md has the method.
package triage

import (
	"cmp"
	"math"
	"slices"
	"strings"
	"time"

	"credence/internal/belief"
	"credence/internal/fusion"
	"credence/internal/unusual"
)

// Window is the time over which a host's alerts are weighed together. Sixty make an hour, which is the norm's period.
const Window = time.Minute

// The hours on watch before anything is raised, and before more than the gravest is.
const (
	SilentHours   = 2
	LearningHours = unusual.Day
)

// Instant is a Unix time in milliseconds.
type Instant int64

// InstantOf returns that of a time.
func InstantOf(t time.Time) Instant { return Instant(t.UnixMilli()) }

// Time returns the instant in UTC.
func (i Instant) Time() time.Time { return time.UnixMilli(int64(i)).UTC() }

const windowLength = Instant(Window / time.Millisecond)

// Window numbers the window that holds the instant.
func (i Instant) Window() int64 {
	return fusion.WindowStart(int64(i), time.Duration(windowLength)) / int64(windowLength)
}

// StartOf returns the start of a window.
func StartOf(window int64) Instant { return Instant(window) * windowLength }

// Alert is one report of a sensor. Source and Target may be empty.
type Alert struct {
	Time                              Instant
	Sensor, Signature, Source, Target string
}

// Settings configure a triage.
type Settings struct {
	// FalseAlarms is how many false incidents a day to allow. It must be positive.
	FalseAlarms float64
	// Rule, if set, combines all sensors, whether or not they repeat each other.
	Rule *belief.Rule
}

// Summary is what a triage has learned besides its incidents.
type Summary struct {
	// Hours is the time on watch. Learned is when LearningHours of it had passed, or 0.
	Hours   int     `json:"hours"`
	Learned Instant `json:"learned,omitempty"`
	// Threshold is the belief that an incident now takes.
	Threshold float64  `json:"threshold"`
	Repeats   []Repeat `json:"repeats,omitempty"`
	// Late counts the alerts that came after their window was decided, and Crowded those that found no room.
	Late    int `json:"late,omitempty"`
	Crowded int `json:"crowded,omitempty"`
	// Forgotten counts the pairs of host and signature whose past was dropped for room.
	Forgotten int `json:"forgotten,omitempty"`
}

// Triage decides one window after another. It is not safe for concurrent use.
type Triage struct {
	// window is the first that is not decided.
	window    int64
	norm      *unusual.Norm
	gathered  gathering
	fuser     fuser
	nearby    nearby
	threshold threshold
	incidents incidents
	summary   Summary
}

// New returns a triage that reports each incident as it opens, as hosts join it, and as it closes.
func New(settings Settings, report func(Incident)) *Triage {
	return &Triage{
		window: math.MinInt64, gathered: gathering{sites: map[string]*site{}}, fuser: newFuser(settings.Rule), nearby: newNearby(),
		threshold: threshold{budget: settings.FalseAlarms}, incidents: newIncidents(report),
	}
}

// ReportFrom makes all that comes before an instant history, which is learned from but not reported.
func (t *Triage) ReportFrom(first Instant) { t.incidents.from = first }

// Add takes the next alert. Those of one window may come in any order.
func (t *Triage) Add(alert Alert) {
	window := alert.Time.Window()
	if window < t.window {
		t.summary.Late++
		return
	}
	if t.Reach(alert.Time); len(t.gathered.active) == 0 {
		t.begin()
	}
	if !t.gathered.add(t.norm, window, alert) {
		t.summary.Crowded++
	}
}

// Reach decides the windows that end at or before an instant. When it is called changes no incident.
func (t *Triage) Reach(now Instant) {
	for window := now.Window(); t.window < window; {
		if len(t.gathered.active) > 0 {
			t.decide()
		}
		if t.incidents.settle(t.window); len(t.incidents.open) > 0 {
			t.window++
		} else {
			t.window = window
		}
	}
}

// Finish decides the last window, and closes every incident.
func (t *Triage) Finish() Summary {
	if t.norm != nil {
		t.Reach(StartOf(t.window + MaxPause + 2))
		t.summary.Hours, t.summary.Forgotten = t.norm.Watched(), t.norm.Forgotten
	}
	t.summary.Threshold, t.summary.Repeats = Belief(t.threshold.weight), t.fuser.repeats.found()
	return t.summary
}

// begin prepares for a window's first alert.
func (t *Triage) begin() {
	if t.norm == nil {
		t.norm = unusual.NewNorm(t.window)
	}
	t.norm.Advance(t.window)
	t.nearby.advance(t.window)
	t.threshold.advance(t.window, t.norm.Watched())
	if t.summary.Learned == 0 && t.norm.Watched() >= LearningHours {
		t.summary.Learned = StartOf(t.window)
	}
}

// decide raises those of the window's hosts whose evidence is enough, and the weak evidence that led up to theirs.
func (t *Triage) decide() {
	bar := t.threshold.weight
	var moments, raised []*moment
	for _, s := range t.gathered.active {
		s.sort()
		if m := weigh(t.norm, t.window, s.cells); m != nil {
			moments = append(moments, m)
		}
	}
	slices.SortFunc(moments, func(a, b *moment) int { return strings.Compare(a.host, b.host) })
	for _, m := range moments {
		t.judge(m)
	}
	for _, m := range moments {
		if m.base >= strongWeight && (m.base >= bar || m.base >= bar/2 && t.incidents.continues(m.host)) {
			t.nearby.warm(m, max(m.base, bar))
			raised = append(raised, t.nearby.leadingUpTo(m, bar)...)
		}
	}
	t.nearby.touch(t.gathered.active)
	for _, m := range moments {
		if m.total() < bar {
			m.consider(t.nearby.strongest(m))
		}
		if m.raised = m.total() >= bar; m.raised {
			raised = append(raised, m)
		}
		t.nearby.remember(m)
	}
	slices.SortStableFunc(raised, func(a, b *moment) int { return cmp.Compare(a.window, b.window) })
	for _, m := range raised {
		if t.hold(m); !t.incidents.add(m, t.window, bar) {
			t.summary.Crowded += m.counts.alerts
		}
	}
	for _, s := range t.gathered.active {
		if !t.incidents.continues(s.host) {
			t.fuser.repeats.learn(s)
		}
	}
	t.gathered.next(t.window)
}

// judge fuses a moment's evidence, and adds what came before on its host.
func (t *Triage) judge(m *moment) {
	m.own, m.sensors = t.fuser.fuse(m.findings)
	if earlier := t.nearby.earlier(m); len(earlier) > 0 {
		all, _ := t.fuser.fuse(append(earlier, m.findings...))
		m.consider(support{Cause: Earlier, Host: m.host, weight: min(m.own, all-m.own)})
	}
	m.base = m.total()
	t.threshold.observe(m, t.nearby.isHot(m.host))
	m.consider(t.nearby.strongest(m))
}

// hold keeps what raised a moment from becoming the norm. The first day is the norm whatever it holds,
// and so is what strikes much of the network at once, as a first Monday does.
func (t *Triage) hold(m *moment) {
	const fewHosts, wideShare = 8, 4
	if m.total() < strongWeight || t.norm.Watched() < LearningHours || len(t.nearby.hot) > max(fewHosts, len(t.gathered.sites)/wideShare) {
		return
	}
	for _, track := range m.telling {
		t.norm.Hold(track)
	}
}
