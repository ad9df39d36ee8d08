package testbedfile

import (
	"fmt"
	"math"
	"slices"

	"credence/internal/format/table"
	"credence/internal/format/textfile"
	"credence/internal/halt"
	"credence/internal/lists"
	"credence/internal/omission"
	"credence/internal/testbed"
)

// mostClashes is the share of readings that may differ from another of their signal and time, as when the clocks go back.
const mostClashes = 0.1

var clashing = omission.Omission{What: "reading", Count: 1, Why: "the signal has another value at the same time, and the later one stands"}

// wordCells is the omission of what a historian writes in place of a reading, such as Bad.
func (c *column) wordCells(count int) omission.Omission {
	return omission.Omission{What: "cell", Count: count, Where: fmt.Sprintf("%.40q", c.Heading), Why: "text among readings is taken for none"}
}

// needPivot tells long tables, and wide ones that share out the signals and so may differ in their times.
func needPivot(parts []tablePart) bool {
	return slices.ContainsFunc(parts, func(p tablePart) bool {
		return p.signals != nil || !slices.EqualFunc(p.Features, parts[0].Features, func(a, b testbed.Feature) bool { return a.Name == b.Name })
	})
}

// pivotInto gives a sensor, which has the features of all parts, the rows of their readings.
func pivotInto(stop halt.Signal, s *testbed.Sensor, parts []tablePart, name string) (omission.List, error) {
	rows := pivot{pass: func(at int64, row []reading) error {
		if s.Times = append(s.Times, at); len(s.Times)*len(s.Features) > table.MaxSeriesValues {
			return errTooManyNumbers(name)
		}
		for _, r := range row {
			f := &s.Features[r.signal]
			f.Values = append(lists.Padded(f.Values, len(s.Times)-1, math.NaN()), r.value)
		}
		return nil
	}}
	// starts holds each part's first row among all.
	var times []int64
	var starts []int
	for _, part := range parts {
		starts, times = append(starts, len(times)), append(times, part.Times...)
	}
	readings, clashes := 0, clashing
	clashes.Count = 0
	for _, i := range byTime(stop, times) {
		stop.Check()
		later, _ := slices.BinarySearch(starts, i+1)
		for signal, value := range parts[later-1].row(i - starts[later-1]) {
			if clash, err := rows.add(reading{times[i], signal, value}); err != nil {
				return nil, err
			} else if readings++; clash {
				clashes.Count++
			}
		}
	}
	if float64(clashes.Count) > mostClashes*float64(readings) {
		return nil, textfile.Errorf(name, 0, "%d of the %d readings differ from another of their signal at the same time; "+
			"if a further column tells them apart, name it device, and else export finer times", clashes.Count, readings)
	}
	err := rows.flush()
	for i := range s.Features {
		s.Features[i].Values = lists.Padded(s.Features[i].Values, len(s.Times), math.NaN())
	}
	return omission.List{clashes}, err
}

// joinRows makes one of the rows of one time, as exports that overlap give them. Rows that disagree stay apart.
func joinRows(stop halt.Signal, s *testbed.Sensor) {
	var kept []int
	// first is the place, among the kept, of the first row of this time.
	first := 0
	for row, at := range s.Times {
		stop.Check()
		if first < len(kept) && s.Times[kept[first]] != at {
			first = len(kept)
		}
		if first == len(kept) || slices.ContainsFunc(s.Features, func(f testbed.Feature) bool { return math.Abs(f.Values[kept[first]]-f.Values[row]) > 0 }) {
			kept = append(kept, row)
			continue
		}
		for _, f := range s.Features {
			if !math.IsNaN(f.Values[row]) {
				f.Values[kept[first]] = f.Values[row]
			}
		}
	}
	if len(kept) < len(s.Times) {
		keepRows(stop, s, kept)
	}
}

// refuseMixed refuses what looks like a long table with columns of unknown names, as its signals would pass for one.
func refuseMixed(s *testbed.Sensor, name string) error {
	// Two signals repeat half of the times. An ID, a quality and a second clock may pass for further signals.
	const mostRepeats, mostFeatures, leastRows = 0.4, 4, 20
	repeats := 0
	for row, at := range s.Times[1:] {
		if at == s.Times[row] && slices.ContainsFunc(s.Features, func(f testbed.Feature) bool { return math.Abs(f.Values[row]-f.Values[row+1]) > 0 }) {
			repeats++
		}
	}
	if len(s.Features) > mostFeatures || len(s.Times) < leastRows || float64(repeats) <= mostRepeats*float64(len(s.Times)) {
		return nil
	}
	return textfile.Errorf(name, 0, "%d of the %d rows have the time of another; if each is one signal's reading, name the columns tag and value, "+
		"or give each file's column its signal's name; else export finer times", repeats, len(s.Times))
}
