package testbed

import (
	"context"
	"fmt"
	"slices"
)

// noteDoubts points out what suggests a wrong clock, or a label among the features.
func (d *draft) noteDoubts(ctx context.Context) error {
	note := func(format string, args ...any) { d.notes = append(d.notes, d.Name+": "+fmt.Sprintf(format, args...)) }
	span := d.span()
	for _, attack := range d.Attacks {
		if !attack.overlaps(span) {
			note("the attack at %s lies outside the recording, from %s to %s", formatTime(attack.Start), formatTime(span.Start), formatTime(span.End))
		}
	}
	heard := map[string]bool{}
	for _, alert := range d.Alerts {
		heard[alert.Log] = heard[alert.Log] || span.Contains(alert.Time.UnixNano())
	}
	for _, alert := range d.Alerts {
		if !heard[alert.Log] {
			heard[alert.Log] = true
			note("no alert of %s falls within the recording; check its year, zone and offset", alert.Log)
		}
	}
	for _, sensor := range d.Sensors {
		if err := ctx.Err(); err != nil {
			return err
		}
		meets := func(other Sensor) bool {
			return other.Location != sensor.Location && other.span().overlaps(sensor.span())
		}
		if len(d.Sensors) > 1 && !slices.ContainsFunc(d.Sensors, meets) {
			note("%s, which starts at %s, shares no time with another sensor; check its zone and offset", sensor.Location, formatTime(sensor.Times[0]))
		}
		attacked := rowsWithin(sensor.Times, d.Attacks)
		for _, feature := range sensor.Features {
			if !sensor.Scored && !sensor.fromTraffic() && mirrors(feature.Values, attacked) {
				note("%s at %s has one value during the attacks and another outside; if it is a label, list it under ignore", feature.Name, sensor.Location)
			}
		}
	}
	return nil
}

// rowsWithin marks the times that lie in one of the spans. Both ascend.
func rowsWithin(times []int64, spans []Interval) []bool {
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
