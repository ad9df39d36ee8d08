package detect

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"credence/internal/baseline"
	"credence/internal/fusion"
	"credence/internal/halt"
	"credence/internal/lists"
	"credence/internal/omission"
	"credence/internal/testbed"
	"credence/internal/traffic"
	"credence/internal/words"
)

// BaselineMethod stands where a classifier's name would, for a detector that has learned from normal data alone.
const BaselineMethod = "baseline"

// NormalIn returns a scenario's sensors as recordings, without some attacks. Ready-made scores are none.
func NormalIn(scenario *testbed.Scenario, attacks []testbed.Interval) (recordings []baseline.Recording) {
	for i := range scenario.Sensors {
		if !scenario.Sensors[i].Scored {
			recordings = append(recordings, baseline.Recording{Sensor: &scenario.Sensors[i], Except: attacks})
		}
	}
	return recordings
}

// DatesOf returns the order that the dates of a data set's tables showed, if any.
func DatesOf(dataset *testbed.Dataset) (order testbed.DateOrder) {
	for _, scenario := range dataset.Scenarios {
		for _, sensor := range scenario.Sensors {
			order = cmp.Or(order, sensor.Dates)
		}
	}
	return order
}

// OfBaseline returns the detector of what was learned from a data set. It fuses windows of the baseline's own length.
func OfBaseline(learned *baseline.Baseline, dataset *testbed.Dataset, fusing fusion.Settings) *Detector {
	d := &Detector{Format: Format, Input: dataset.Input, Simulated: dataset.Simulated, Classifier: BaselineMethod, Fuse: fusing, Dates: DatesOf(dataset)}
	d.Baseline, d.Fuse.Window = learned, learned.Window
	for _, scenario := range dataset.Scenarios {
		for _, sensor := range scenario.Sensors {
			if !slices.Contains(locationsOf(learned.Sites), sensor.Location) {
				d.Unused = lists.Distinct(append(d.Unused, sensor.Location))
			}
		}
	}
	return d
}

// Ignores says what raises no alarm in a baseline.
func (d *Detector) Ignores() (sentences []string) {
	for i := 0; d.Baseline != nil && i < len(d.Baseline.Sites); i++ {
		site := d.Baseline.Sites[i]
		sentences = append(sentences, lists.Map(site.Views(), site.Ignores)...)
	}
	return lists.Where(sentences, func(s string) bool { return s != "" })
}

// sitesFor returns the locations at which the baseline knows traffic, or tables.
func (d *Detector) sitesFor(isCapture bool) []baseline.Site {
	return lists.Where(d.Baseline.Sites, func(s baseline.Site) bool { return (s.Traffic != nil) == isCapture })
}

// Signals names those of a baseline's tables at a location, or with "" at any.
func (d *Detector) Signals(location string) (names []string) {
	if d.Baseline == nil {
		return nil
	}
	for _, site := range d.sitesFor(false) {
		if location == "" || site.Location == location {
			names = append(names, lists.Map(site.Signals.List, func(s baseline.Signal) string { return s.Name })...)
		}
	}
	return names
}

func locationsOf(sites []baseline.Site) []string {
	return lists.Map(sites, func(s baseline.Site) string { return s.Location })
}

func kindOfFile(isCapture bool) string {
	if isCapture {
		return "capture"
	}
	return "table"
}

// watched is a sensor with the site to hold it against.
type watched struct {
	baseline.Site
	sensor *testbed.Sensor
}

// matchSites goes by location, unless there is but one sensor and one site of a kind.
func (d *Detector) matchSites(scenario *testbed.Scenario) (all []watched, leftOut omission.List, _ error) {
	leave := func(what, name, why string) {
		leftOut.Add(omission.Of(what, name, why).In(strconv.Quote(scenario.Name)))
	}
	for i := range scenario.Sensors {
		sensor := &scenario.Sensors[i]
		isCapture := sensor.Traffic != nil
		sites := d.sitesFor(isCapture)
		location, _ := words.Spelling(locationsOf(sites), sensor.Location)
		at := slices.Index(locationsOf(sites), location)
		if len(sites) == 1 && len(lists.Where(scenario.Sensors, func(s testbed.Sensor) bool { return !s.Scored && (s.Traffic != nil) == isCapture })) == 1 {
			at = 0
		}
		if _, unused := words.Spelling(d.Unused, sensor.Location); sensor.Scored || at < 0 && unused {
			leave("sensor", sensor.Location, "the baseline learned nothing from there")
			continue
		} else if at < 0 {
			return nil, nil, fmt.Errorf("scenario %s: the baseline knows no %s at %q; it knows %s",
				scenario.Name, kindOfFile(isCapture), sensor.Location, cmp.Or(strings.Join(locationsOf(sites), ", "), "none at all"))
		}
		if all = append(all, watched{sites[at], sensor}); !isCapture {
			omitted, err := matchColumns(sites[at], featureNames(sensor))
			if err != nil {
				return nil, nil, fmt.Errorf("scenario %s: %w", scenario.Name, err)
			}
			for _, o := range append(omitted, sites[at].Signals.MatchTimes(sensor.Times)...) {
				if len(sites)+len(d.Unused) > 1 {
					o = o.In(sites[at].Location)
				}
				leftOut = append(leftOut, o)
			}
		}
	}
	if len(scenario.Alerts) > 0 {
		leftOut.Add(omission.Omission{What: "alert", Count: len(scenario.Alerts), Why: "a baseline reads no alert log; triage does"})
	}
	if all == nil {
		return nil, nil, fmt.Errorf("scenario %s has no rows to score", scenario.Name)
	}
	return all, leftOut, nil
}

func featureNames(sensor *testbed.Sensor) []string {
	return lists.Map(sensor.Features, func(f testbed.Feature) string { return f.Name })
}

func matchColumns(site baseline.Site, columns []string) (omission.List, error) {
	absent, unknown := site.Signals.Match(columns)
	if len(absent) == len(site.Signals.List) {
		return nil, fmt.Errorf("the table has none of the baseline's signals: %s", words.ListSome(absent, 5))
	}
	return omission.List{
		{What: "signal", Names: absent, Where: "the baseline", Why: "the table lacks such a column"},
		{What: "column", Names: unknown, Why: "the baseline has no such signal"},
	}, nil
}

// replay passes each window of the sensor to emit.
func (w watched) replay(ctx context.Context, d *Detector, emit func(*baseline.Watcher, baseline.Reading)) {
	var watcher *baseline.Watcher
	watcher = w.Watch(d.Baseline.Window, func(r baseline.Reading) { emit(watcher, r) })
	if w.sensor.Traffic != nil {
		halt.Raise(w.sensor.Traffic(ctx, func(m *traffic.Message) { watcher.Message(m) }))
	} else {
		watcher.Columns(featureNames(w.sensor))
		values, stop := make([]float64, len(w.sensor.Features)), halt.On(ctx)
		for row, at := range w.sensor.Times {
			stop.Check()
			for i := range values {
				values[i] = w.sensor.Features[i].Values[row]
			}
			watcher.Row(at, values)
		}
	}
	watcher.Flush()
}

func sourceName(site baseline.Site, view baseline.View) string {
	return site.Location + fusion.ViewMark + view.String()
}

func (d *Detector) viewCount() (count int) {
	for _, site := range d.Baseline.Sites {
		count += len(site.Views())
	}
	return count
}

// alarmsAt holds a baseline's alarms by their window's start.
type alarmsAt map[int64][]cause

func (a alarmsAt) add(site baseline.Site, reading baseline.Reading) {
	for _, alarm := range reading.Alarms {
		a[reading.Start] = append(a[reading.Start], cause{Finding: alarm.Finding, source: sourceName(site, alarm.View)})
	}
}

// causes returns those of a window that its fusion believed.
func (a alarmsAt) causes(w fusion.Window) []cause {
	all := a[w.Start.UnixNano()]
	if believed := lists.Where(all, func(c cause) bool { return !slices.Contains(w.Distrusted, c.source) }); believed != nil {
		return believed
	}
	return all
}

// scoreByBaseline gives each view a row in each window.
func (d *Detector) scoreByBaseline(ctx context.Context, all []watched) (scores fusion.Scores, alarms alarmsAt) {
	alarms, count := alarmsAt{}, d.viewCount()
	for _, w := range all {
		views := w.Views()
		sources := lists.Map(views, func(v baseline.View) fusion.SourceScores {
			return fusion.SourceScores{Name: sourceName(w.Site, v), Rating: &baseline.Rating}
		})
		w.replay(ctx, d, func(_ *baseline.Watcher, r baseline.Reading) {
			for i, view := range views {
				sources[i].Times, sources[i].Scores = append(sources[i].Times, r.Start), append(sources[i].Scores, r.Findings[view].Score(count))
			}
			alarms.add(w.Site, r)
		})
		scores.Sources = append(scores.Sources, sources...)
	}
	scores.Sort()
	return scores, alarms
}

// ScoreRows gives each row the score of its window, so that a baseline is judged on the same rows as classifiers.
func (d *Detector) ScoreRows(ctx context.Context, scenario *testbed.Scenario) (_ fusion.Scores, leftOut omission.List, err error) {
	defer halt.Catch(&err)
	all, leftOut, err := d.matchSites(scenario)
	if err != nil {
		return fusion.Scores{}, nil, err
	}
	scores, _ := d.scoreByBaseline(ctx, all)
	for i, source := range scores.Sources {
		rows := all[slices.IndexFunc(all, func(w watched) bool { return w.Location == fusion.LocationOf(source.Name) })].sensor.Times
		scores.Sources[i].Times, scores.Sources[i].Scores = rows, lists.Map(rows, func(at int64) float64 {
			later, _ := slices.BinarySearch(source.Times, at+1)
			return source.Scores[max(0, later-1)]
		})
	}
	return scores, leftOut, nil
}
