package testbedfile

import (
	"context"
	"fmt"
	"slices"
	"time"

	"credence/internal/omission"
	"credence/internal/testbed"
	"credence/internal/testbed/features"
)

// noteDoubts points out what suggests a wrong clock, or a label among the features.
func (d *draft) noteDoubts(ctx context.Context) error {
	span := d.span()
	heard := map[string]bool{}
	for _, alert := range d.Alerts {
		heard[alert.Log] = heard[alert.Log] || span.Contains(alert.Time.UnixNano())
	}
	for _, alert := range d.Alerts {
		if !heard[alert.Log] {
			heard[alert.Log] = true
			d.leaveOut("log", alert.Log, "no alert falls within the recording; check its year, zone and offset")
		}
	}
	for _, file := range d.files {
		if d.strays(file) {
			why := "it starts at " + formatTime(file.span.Start) +
				" and shares no time with the other files, so it is judged alone; check its date, zone and offset"
			d.leftOut.Add(omission.Of("file", file.name, why).In(fmt.Sprintf("the fusion in %q", d.Name)))
		}
	}
	for _, sensor := range d.Sensors {
		if err := ctx.Err(); err != nil {
			return err
		}
		attacked := rowsWithin(sensor.Times, d.Attacks)
		for _, feature := range sensor.Features {
			if !sensor.Scored && !features.Extracted(sensor) && mirrors(feature.Values, attacked) {
				d.notes = append(d.notes, fmt.Sprintf("%s: %s at %s has one value during the attacks and another outside; if it is a label, list it under ignore",
					d.Name, feature.Name, sensor.Location))
			}
		}
	}
	return nil
}

// maxPause is the longest break between the files of a series, unless they are long.
const maxPause = 5 * time.Minute

// strays reports whether a file's sensor meets no other, or the file lies far from all others.
func (d *draft) strays(file source) bool {
	if *file.span == (testbed.Interval{}) || len(d.files) == 1 {
		return false
	}
	own := d.Sensors[slices.IndexFunc(d.Sensors, func(s testbed.Sensor) bool { return s.Location == file.Location })]
	meets := func(other testbed.Sensor) bool {
		return other.Location != own.Location && other.Span().Overlaps(own.Span())
	}
	pause := max(int64(maxPause), (file.span.End-file.span.Start)/10)
	around := testbed.Interval{Start: file.span.Start - pause, End: file.span.End + pause}
	near := func(other source) bool { return other.span != file.span && other.span.Overlaps(around) }
	return len(d.Sensors) > 1 && !slices.ContainsFunc(d.Sensors, meets) || !slices.ContainsFunc(d.files, near)
}

// rowsWithin marks the times that lie in one of the spans. Both ascend.
func rowsWithin(times []int64, spans []testbed.Interval) []bool {
	within := make([]bool, len(times))
	for i, at := range times {
		for len(spans) > 0 && spans[0].End < at {
			spans = spans[1:]
		}
		within[i] = len(spans) > 0 && spans[0].Contains(at)
	}
	return within
}

// mirrors reports whether the values are two, and follow the marks in all but a
// few rows, as a label does whose edges differ a little from the marked ones.
func mirrors(values []float64, marks []bool) bool {
	const tolerance = 0.05
	var counts [2][2]float64
	other := slices.IndexFunc(values, func(v float64) bool { return v != values[0] })
	for i, value := range values {
		side, mark := 0, 0
		if value != values[0] {
			if side = 1; value != values[other] {
				return false
			}
		}
		if marks[i] {
			mark = 1
		}
		counts[mark][side]++
	}
	outside, inside := counts[0][0]+counts[0][1], counts[1][0]+counts[1][1]
	if outside == 0 || inside == 0 {
		return false
	}
	gap := counts[1][1]/inside - counts[0][1]/outside
	return max(gap, -gap) >= 1-tolerance
}
