// Package baseline learns what is normal from recordings without an attack, and says where
// others depart from it. It reads no label. docs/methods/baselines.md has the method.
package baseline

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"credence/internal/halt"
	"credence/internal/lists"
	"credence/internal/omission"
	"credence/internal/testbed"
)

// View is one way to look at a location, and a source of evidence.
type View int

// The views. A table has the first two, as do the values in traffic.
const (
	Limits View = iota
	Relations
	Talk
	Pace
	Path
	viewCount
)

var viewNames = [viewCount]string{"limits", "relations", "talk", "pace", "path"}

func (v View) String() string { return viewNames[v] }

// MinWindow is the shortest window.
const MinWindow = 10 * time.Millisecond

const (
	trafficWindow = 15 * time.Second
	// Without a budget, a false alarm is allowed in every quietWindows, and at most once a day.
	quietWindows = 500
	// The least normal data at a location is minRows of a table, or minWindows of traffic.
	minRows, minWindows = 64, 8
)

var errNothing = errors.New("there is no capture or table to learn from")

// Baseline is what is normal at some locations. It encodes as JSON.
type Baseline struct {
	Window time.Duration `json:"window"`
	// FalseAlarms is the budget of a day.
	FalseAlarms float64 `json:"false_alarms_per_day"`
	// Sites are sorted by location.
	Sites []Site `json:"sites"`
}

// Site is what is normal at one location. Traffic is nil for a table, and Signals for traffic with too few values.
type Site struct {
	Location string   `json:"location"`
	Signals  *Signals `json:"signals,omitempty"`
	Traffic  *Traffic `json:"traffic,omitempty"`
}

// Views lists those that the site has.
func (s Site) Views() (views []View) {
	if s.Signals != nil {
		if views = append(views, Limits); len(s.Signals.Groups) > 0 {
			views = append(views, Relations)
		}
	}
	if s.Traffic != nil {
		views = append(views, Talk, Pace, Path)
	}
	return views
}

// Recording is a sensor's traffic if it has any, and else its table.
type Recording struct {
	*testbed.Sensor
	// Except holds the times that are not to be learned from.
	Except []testbed.Interval
}

func (r Recording) isCalm(span testbed.Interval) bool {
	return !slices.ContainsFunc(r.Except, span.Overlaps)
}

// isCalmAround leaves out a window on either side of an attack too, which may hold its start or its aftermath.
func (r Recording) isCalmAround(at int64, window time.Duration) bool {
	return r.isCalm(testbed.Interval{Start: at - int64(window), End: at + int64(window)})
}

// Settings configure Learn. Each follows from the data if it is 0.
type Settings struct {
	Window time.Duration
	// FalseAlarms is the budget of a day, for all views together.
	FalseAlarms float64
}

// For fills in what follows from the recordings.
func (s Settings) For(recordings []Recording) Settings {
	own := windowFor(recordings)
	s.Window = cmp.Or(s.Window, own)
	s.FalseAlarms = cmp.Or(s.FalseAlarms, min(1, float64(24*time.Hour)/float64(max(own, s.Window))/quietWindows))
	return s
}

// Learn returns the baseline of the recordings' locations. It leaves out those with too little, unless that is all.
func Learn(ctx context.Context, recordings []Recording, settings Settings) (b *Baseline, leftOut omission.List, err error) {
	defer halt.Catch(&err)
	locations := lists.GroupBy(recordings, func(r Recording) string { return r.Location })
	slices.SortFunc(locations, func(a, b lists.Group[string, Recording]) int { return cmp.Compare(a.Key, b.Key) })
	settings = settings.For(recordings)
	b = &Baseline{Window: settings.Window, FalseAlarms: settings.FalseAlarms}
	// rate is each location's share, a second.
	rate := b.FalseAlarms / 86400 / float64(len(locations))
	for _, at := range locations {
		site := Site{Location: at.Key}
		var lack error
		var brief omission.List
		if captures := lists.Where(at.Items, func(r Recording) bool { return r.Traffic != nil }); captures != nil {
			var values *table
			if site.Traffic, values, lack = learnTraffic(ctx, captures, b.Window, rate/4); lack == nil && len(values.columns) > 0 {
				if site.Signals, brief, lack = learnSignals(halt.On(ctx), values, rate/4); lack != nil {
					leftOut.Add(omission.Omission{What: "point", Count: len(values.columns), Where: at.Key, Why: "to judge their values, " + lack.Error()})
					lack = nil
				}
			}
		} else {
			site.Signals, brief, lack = learnSignals(halt.On(ctx), tableOf(at.Items), rate)
		}
		for _, signals := range brief {
			leftOut.Add(signals.In(at.Key))
		}
		if lack == nil {
			b.Sites = append(b.Sites, site)
			continue
		}
		leftOut.Add(omission.Of("location", at.Key, lack.Error()))
		err = cmp.Or(err, tooLittle(at.Key, lack))
	}
	if len(b.Sites) == 0 {
		return nil, nil, cmp.Or(err, errNothing)
	}
	return b, leftOut, nil
}

func tooLittle(location string, lack error) error {
	return fmt.Errorf("there is too little normal data at %q: %w", location, lack)
}

// Enough returns, without reading any traffic, the recordings of the locations that Learn would keep. It is an error if there are none.
func Enough(recordings []Recording, settings Settings) (enough []Recording, leftOut omission.List, err error) {
	window := settings.For(recordings).Window
	for _, at := range lists.GroupBy(recordings, func(r Recording) string { return r.Location }) {
		if lack := suffice(at.Items, window); lack == nil {
			enough = append(enough, at.Items...)
		} else {
			leftOut.Add(omission.Of("location", at.Key, lack.Error()))
			err = cmp.Or(err, tooLittle(at.Key, lack))
		}
	}
	if enough == nil {
		return nil, nil, cmp.Or(err, errNothing)
	}
	return enough, leftOut, nil
}

func suffice(recordings []Recording, window time.Duration) error {
	if !slices.ContainsFunc(recordings, func(r Recording) bool { return r.Traffic != nil }) {
		return tableOf(lists.Map(recordings, func(r Recording) Recording { return Recording{&testbed.Sensor{Times: r.Times}, r.Except} })).suffices()
	}
	count := 0
	for _, r := range recordings {
		seen := windows{length: window}
		for _, at := range r.Times {
			if r.isCalmAround(at, window) {
				seen.enter(at, func() { count++ })
			}
		}
	}
	return sufficeWindows(count, window)
}

// windowFor returns that of traffic if there is any, and else the shortest usual time between a table's rows.
func windowFor(recordings []Recording) (window time.Duration) {
	for _, r := range recordings {
		if r.Traffic != nil {
			return trafficWindow
		}
		if step := stepOf(r.Times); step > 0 && (window == 0 || step < window) {
			window = step
		}
	}
	return roundWindow(cmp.Or(window, time.Second))
}

// roundWindow takes a clock's jitter out of a time between rows.
func roundWindow(step time.Duration) time.Duration {
	for _, unit := range []time.Duration{time.Hour, time.Minute, time.Second, 100 * time.Millisecond} {
		if round := step.Round(unit); (round - step).Abs() < step/20 {
			return round
		}
	}
	return max(MinWindow, step.Round(MinWindow))
}

// stepOf returns the median time between rows that differ in time, or 0.
func stepOf(times []int64) time.Duration {
	var steps []int64
	for i := 1; i < len(times); i += 1 + len(times)/1000 {
		if step := times[i] - times[i-1]; step > 0 {
			steps = append(steps, step)
		}
	}
	if slices.Sort(steps); steps == nil {
		return 0
	}
	return time.Duration(steps[len(steps)/2])
}

// Check refuses a decoded baseline that a watcher could not use.
func (b *Baseline) Check() error {
	if b.Window <= 0 || len(b.Sites) == 0 {
		return errors.New("its baseline has no window or no location")
	}
	for _, site := range b.Sites {
		if len(site.Views()) == 0 || site.Signals != nil && !site.Signals.valid() {
			return fmt.Errorf("its baseline of %q is damaged", site.Location)
		}
	}
	return nil
}
