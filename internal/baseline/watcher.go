package baseline

import (
	"math"
	"slices"
	"strings"
	"time"

	"credence/internal/fusion"
	"credence/internal/lists"
	"credence/internal/traffic"
)

// Rating is that of every view. Attacks are taken to be rare, and so to last, lest one that a single view sees soon pass for its fault.
var Rating = fusion.Rating{Detection: 0.98, FalseAlarm: 0.02, Prevalence: 0.1, Faint: true}

// Score returns a finding's score for fusion, among so many views. Most attacks show in one view alone,
// so a quiet one says next to nothing, and all of them together yield to any that is believed.
func (f Finding) Score(views int) float64 {
	const calm, least = 0.15, 0.8
	if f.Strength >= 1 {
		return 1 - (1-least)/f.Strength
	}
	return 0.5 - calm/float64(views)*(1-f.Strength*f.Strength/2)
}

// Watcher holds a location's rows or messages against its baseline, one at a time and in order.
type Watcher struct {
	windows
	emit    func(Reading)
	reading Reading
	signals *signalWatch
	traffic *trafficWatch
	// places holds each column's place among the signals, or -1.
	places []int
	// points holds the same for those in traffic, whose latest values stay in the row.
	points map[pointKey]int
	row    []float64
	// readings is by signal too.
	readings []extent
}

// windows follows the window at hand. What is stamped earlier counts in it.
type windows struct {
	length time.Duration
	start  int64
	open   bool
}

// enter moves on to the window of a time, after ending any other.
func (w *windows) enter(at int64, end func()) {
	if w.open && at-w.start < int64(w.length) {
		return
	}
	if w.open {
		end()
	}
	w.start, w.open = fusion.WindowStart(at, w.length), true
}

// Watch returns a watcher that emits each window that had anything, once a later one begins.
func (s Site) Watch(window time.Duration, emit func(Reading)) *Watcher {
	w := &Watcher{windows: windows{length: window}, emit: emit}
	if s.Signals != nil {
		w.signals, w.row = newSignalWatch(s.Signals), slices.Repeat([]float64{math.NaN()}, len(s.Signals.List))
	}
	if s.Traffic != nil {
		w.traffic = newTrafficWatch(s.Traffic, window)
	}
	if s.Traffic != nil && s.Signals != nil {
		w.points = lists.Positions(lists.Map(s.Signals.List, func(signal Signal) pointKey { return pointNamed(signal.Name) }))
		w.readings = slices.Repeat([]extent{noReadings}, len(w.row))
	}
	return w
}

func (s *Signals) place(name string) int {
	if at, found := slices.BinarySearchFunc(s.List, name, func(signal Signal, name string) int { return strings.Compare(signal.Name, name) }); found {
		return at
	}
	return -1
}

// Match returns the signals that some columns lack, by their titles, and the columns that are no signal.
func (s *Signals) Match(columns []string) (absent, unknown []string) {
	for _, signal := range s.List {
		if !slices.Contains(columns, signal.Name) {
			absent = append(absent, signal.Title)
		}
	}
	return absent, lists.Where(columns, func(name string) bool { return s.place(name) < 0 })
}

// Columns names the values of a table's rows.
func (w *Watcher) Columns(names []string) { w.places = lists.Map(names, w.signals.place) }

// Row takes one of a table.
func (w *Watcher) Row(at int64, values []float64) {
	w.enter(at, w.Flush)
	for column, place := range w.places {
		if place >= 0 {
			w.row[place] = values[column]
		}
	}
	w.signals.add(at, w.row, &w.reading)
}

// Message takes one of a capture, where packets of other protocols count too.
func (w *Watcher) Message(m *traffic.Message) {
	w.enter(m.Time, w.Flush)
	w.traffic.add(m, &w.reading)
	eachValue(m, func(key pointKey, p *traffic.Point) {
		if place, known := w.points[key]; known {
			w.row[place] = p.Value
			w.readings[place].add(p.Value)
		}
	})
}

// Peek returns what the window at hand shows, if there is one, and changes nothing. Until now
// reaches its end, it leaves out what more of its messages could undo.
func (w *Watcher) Peek(now int64) (Reading, bool) {
	reading := w.reading
	reading.Alarms = slices.Clone(reading.Alarms)
	switch reading.Start = w.start; {
	case !w.open || w.traffic == nil:
	case now < w.start+int64(w.length):
		w.traffic.floods(&reading)
	default:
		w.judgeTraffic(w.signals.clone(), &reading)
	}
	return reading, w.open
}

// judgeTraffic adds what only a whole window shows.
func (w *Watcher) judgeTraffic(signals *signalWatch, into *Reading) {
	if w.traffic.judge(into); signals != nil {
		signals.judgeSwings(w.readings, w.row, into)
		signals.add(w.start, w.row, into)
	}
}

// Flush ends the window at hand.
func (w *Watcher) Flush() {
	if !w.open {
		return
	}
	if w.reading.Start = w.start; w.traffic != nil {
		w.judgeTraffic(w.signals, &w.reading)
		w.traffic.end(w.start)
		for i := range w.readings {
			w.readings[i] = noReadings
		}
	}
	w.emit(w.reading)
	w.reading, w.open = Reading{}, false
}

// Sample returns a finding's signal as it was in the window that is being emitted, and what was expected of it.
// Both are NaN where it had no reading.
func (w *Watcher) Sample(signal string) (value, expected float64, found bool) {
	if w.traffic != nil {
		value, expected, found = w.traffic.sample(signal)
	}
	if !found && w.signals != nil {
		return w.signals.sample(signal)
	}
	return value, expected, found
}
