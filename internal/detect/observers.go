package detect

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"gonum.org/v1/gonum/floats"

	"credence/internal/baseline"
	"credence/internal/fusion"
	"credence/internal/halt"
	"credence/internal/lists"
	"credence/internal/omission"
	"credence/internal/testbed"
	"credence/internal/testbed/features"
	"credence/internal/traffic"
)

type siteObserver struct {
	*baseline.Watcher
	site  baseline.Site
	views int
}

func (o *siteObserver) Columns(names []string) (omission.List, error) {
	o.Watcher.Columns(names)
	return matchColumns(o.site, names)
}

func (o *siteObserver) peek(now int64) (observation, bool) {
	reading, found := o.Peek(now)
	return o.observation(reading), found
}

func (o *siteObserver) observation(r baseline.Reading) observation {
	alarms, w := alarmsAt{}, fusion.Window{Start: time.Unix(0, r.Start).UTC()}
	alarms.add(o.site, r)
	for _, view := range o.site.Views() {
		w.Sources = append(w.Sources, fusion.SourceMean{Name: sourceName(o.site, view), Score: r.Findings[view].Score(o.views), Reliability: 1})
	}
	slices.SortFunc(w.Sources, func(a, b fusion.SourceMean) int { return cmp.Compare(a.Name, b.Name) })
	return observation{w, alarms.causes, func(*Incident) {}}
}

// modelObserver holds a window's rows, and for a table the latest values before it.
type modelObserver struct {
	ctx     context.Context
	window  time.Duration
	only    string
	sources []Trained
	decide  func(observation)

	extractor *features.Extractor
	rows      testbed.Sensor
	messages  []traffic.Message
	start     int64
	held      []heldValue
}

type heldValue struct {
	at    int64
	value float64
}

func (o *modelObserver) Columns(names []string) (omission.List, error) {
	o.rows.Features = lists.Map(names, func(name string) testbed.Feature { return testbed.Feature{Name: name} })
	o.held = slices.Repeat([]heldValue{{value: math.NaN()}}, len(names))
	for _, source := range o.sources {
		if missing := source.lacking(&o.rows); missing != nil {
			return nil, fmt.Errorf("source %s lacks features that the detector learned from: %s", source.Name, strings.Join(missing, ", "))
		}
	}
	return nil, nil
}

func (o *modelObserver) Row(at int64, values []float64) {
	if start := fusion.WindowStart(at, o.window); start != o.start {
		o.Flush()
		o.start = start
	}
	o.rows.Times = append(o.rows.Times, at)
	for i, value := range values {
		if o.held != nil && !math.IsNaN(value) {
			o.held[i] = heldValue{at, value}
		} else if o.held != nil && at-o.held[i].at <= int64(maxHold) {
			value = o.held[i].value
		}
		o.rows.Features[i].Values = append(o.rows.Features[i].Values, value)
	}
}

func (o *modelObserver) Message(m *traffic.Message) {
	if o.extractor == nil {
		o.extractor, o.rows.Features = features.NewExtractor(), slices.Clone(features.Columns[:])
	}
	if m.Role == traffic.Packet || isDecoded(m) && o.only != "" && m.Protocol != o.only {
		return
	}
	if row := o.extractor.Observe(m); row != nil {
		o.Row(row.Time, row.Values[:])
		o.messages = append(o.messages, messageOf(m))
	}
}

// peek waits for the window's end, as more rows can undo a mean.
func (o *modelObserver) peek(now int64) (observation, bool) {
	if len(o.rows.Times) == 0 || now < o.start+int64(o.window) {
		return observation{}, false
	}
	w, tops := fusion.Window{Start: time.Unix(0, o.start).UTC()}, map[string]int{}
	for _, source := range o.sources {
		scores := halt.Must(source.predict(o.ctx, &o.rows))
		w.Sources = append(w.Sources, fusion.SourceMean{Name: source.Name, Score: floats.Sum(scores) / float64(len(scores)), Reliability: 1})
		tops[source.Name] = floats.MaxIdx(scores)
	}
	return observation{w, loudest, func(i *Incident) {
		// An incident is explained by its strongest window.
		if i.Reason = i.told; i.strongest == o.start {
			source := o.sources[slices.IndexFunc(o.sources, func(t Trained) bool { return t.Name == i.lead.source })]
			if i.Reason, _ = source.explain(o.ctx, &o.rows, tops[source.Name]); o.messages != nil {
				i.blame(o.messages[tops[source.Name]])
			}
			i.told = i.Reason
		}
	}}, true
}

func (o *modelObserver) LeftOut() omission.List { return nil }

func (o *modelObserver) Flush() {
	if observed, found := o.peek(math.MaxInt64); found {
		o.decide(observed)
	}
	o.rows.Times, o.messages = o.rows.Times[:0], o.messages[:0]
	for i := range o.rows.Features {
		o.rows.Features[i].Values = o.rows.Features[i].Values[:0]
	}
}
