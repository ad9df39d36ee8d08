package detect

import (
	"cmp"
	"errors"
	"math"
	"slices"
	"time"

	"credence/internal/fusion"
	"credence/internal/halt"
	"credence/internal/lists"
	"credence/internal/testbed"
	"credence/internal/unusual"
)

const (
	// A recording of longFrom or more has enough past of its own to be counted by the minute.
	shortWindow, longWindow, longFrom = time.Second, time.Minute, 6 * time.Hour
	// A telling signature has at least tellingShare of its windows in attacks, and tellingErrors standard errors more than by chance.
	tellingShare, tellingErrors = 0.25, 2
)

// Norm is what the training scenarios say of an alert log. It encodes as JSON.
type Norm struct {
	// Window is the time in which alerts are counted together.
	Window time.Duration `json:"window"`
	// Calm is what the log held outside the attacks.
	Calm unusual.Past `json:"calm"`
	// Telling lists the sorted signatures that came with the attacks.
	Telling []string `json:"telling,omitempty"`
}

// WindowFor returns the window of a norm for recordings of a length.
func WindowFor(length time.Duration) time.Duration {
	if length < longFrom {
		return shortWindow
	}
	return longWindow
}

func (n *Norm) check() error {
	if n == nil {
		return nil
	}
	if n.Window != shortWindow && n.Window != longWindow || !slices.IsSorted(n.Telling) {
		return errors.New("its norm has an unknown window, or signatures out of order")
	}
	return n.Calm.Check()
}

func (n *Norm) windowOf(at int64) int64 { return fusion.WindowStart(at, n.Window) / int64(n.Window) }

func signatureOf(a *testbed.Alert) string { return cmp.Or(a.Signature, a.Message) }

// share counts windows, and those of them that lie in an attack.
type share struct{ attacked, all float64 }

func (s share) plus(other share) share { return share{s.attacked + other.attacked, s.all + other.all} }

// Lesson is what one scenario adds to a norm.
type Lesson struct {
	calm       unusual.Past
	time       share
	signatures map[string]share
}

// Study returns the lesson of a log that has rows, given which times lie in an attack.
func Study(stop halt.Signal, log *Log, window time.Duration, attacked func(at int64) bool) Lesson {
	n, lesson, span := Norm{Window: window}, Lesson{signatures: map[string]share{}}, log.Span()
	part := func(at int64, windows float64) share {
		if attacked(at) {
			return share{windows, windows}
		}
		return share{0, windows}
	}
	for row, at := range log.Times[1:] {
		lesson.time = lesson.time.plus(part(at, float64(at-log.Times[row])/float64(window)))
	}
	var calm []*testbed.Alert
	latest := map[string]int64{}
	for _, alert := range log.Alerts {
		stop.Check()
		at, name := alert.Time.UnixNano(), signatureOf(alert)
		if !span.Contains(at) {
			continue
		}
		if last, seen := latest[name]; !seen || last != n.windowOf(at) {
			latest[name], lesson.signatures[name] = n.windowOf(at), lesson.signatures[name].plus(part(at, 1))
		}
		if !attacked(at) {
			calm = append(calm, alert)
		}
	}
	rows := lists.Where(log.Times, func(at int64) bool { return !attacked(at) })
	lesson.calm = n.follow(stop, calm, rows, func(known *unusual.Norm, alerts []*testbed.Alert) { n.judge(known, alerts, false) }).Past()
	return lesson
}

// NormOf adds up lessons that were studied at a window.
func NormOf(window time.Duration, lessons []Lesson) *Norm {
	calm, signatures := unusual.NewNorm(0), map[string]share{}
	var whole share
	for _, lesson := range lessons {
		calm.Recall(lesson.calm)
		whole = whole.plus(lesson.time)
		for name, s := range lesson.signatures {
			signatures[name] = signatures[name].plus(s)
		}
	}
	n, chance := &Norm{Window: window, Calm: calm.Past()}, whole.attacked/whole.all
	for name, s := range signatures {
		if s.attacked >= tellingShare*s.all && s.attacked > chance*s.all+tellingErrors*math.Sqrt(s.all*chance*(1-chance)) {
			n.Telling = append(n.Telling, name)
		}
	}
	slices.Sort(n.Telling)
	return n
}
