package detect

import (
	"context"
	"math"

	"credence/internal/baseline"
	"credence/internal/fusion"
	"credence/internal/halt"
	"credence/internal/testbed"
)

// The trace of an incident has up to traceWindows on either side of its strongest. The first maxTraces have one.
const traceWindows, maxTraces = 60, 300

// Sample is a signal in one window, beside what was expected of it.
type Sample struct {
	Start    int64   `json:"start"`
	Value    float64 `json:"value"`
	Expected float64 `json:"expected"`
	// Missing marks a window without a reading.
	Missing bool `json:"missing,omitempty"`
}

// Trace reads a scenario again, to add the signals behind a baseline's incidents. A classifier's have theirs.
func (d *Detector) Trace(ctx context.Context, scenario *testbed.Scenario, incidents []Incident) (err error) {
	defer halt.Catch(&err)
	if d.Baseline == nil {
		return nil
	}
	all, _, err := d.matchSites(scenario)
	reach := traceWindows * int64(d.Baseline.Window)
	for _, w := range all {
		var wanted []*Incident
		for i := range incidents[:min(len(incidents), maxTraces)] {
			if lead := incidents[i].lead; lead.Signal != "" && fusion.LocationOf(lead.source) == w.Location {
				wanted = append(wanted, &incidents[i])
			}
		}
		if wanted == nil {
			continue
		}
		w.replay(ctx, d, func(watcher *baseline.Watcher, r baseline.Reading) {
			for len(wanted) > 0 && wanted[0].strongest+reach < r.Start {
				wanted = wanted[1:]
			}
			for i := 0; i < len(wanted) && wanted[i].strongest-reach <= r.Start; i++ {
				if value, expected, found := watcher.Sample(wanted[i].Signal); math.IsNaN(value) {
					wanted[i].Trace = append(wanted[i].Trace, Sample{Start: r.Start, Missing: true})
				} else if found {
					wanted[i].Trace = append(wanted[i].Trace, Sample{Start: r.Start, Value: value, Expected: expected})
				}
			}
		})
	}
	return err
}
