package testbedfile

import (
	"math"
	"slices"

	"credence/internal/format/table"
	"credence/internal/lists"
	"credence/internal/omission"
)

// longFollower makes rows of a growing long table.
type longFollower struct {
	*longTable
	wanted []string
	// places holds each signal's among the wanted, or -1.
	places  []int
	rows    pivot
	leftOut *runningOmissions
	warned  bool
}

// follow returns a follower that passes rows of the named signals.
func (l *longTable) follow(names []string, pass func(at int64, values []float64) error, leftOut *runningOmissions) *longFollower {
	f := &longFollower{longTable: l, wanted: names, leftOut: leftOut}
	l.leave = leftOut.Add
	f.rows.pass = func(at int64, row []reading) error {
		values := slices.Repeat([]float64{math.NaN()}, len(names))
		for _, r := range row {
			values[r.signal] = r.value
		}
		return pass(at, values)
	}
	return f
}

// valuesOf returns the place of the current row's signal and its value, so that they can be put in order as any row is. It is nil if none is wanted.
func (f *longFollower) valuesOf(rows *table.Reader) ([]float64, error) {
	signal, cell, err := f.read(rows)
	if signal == nil {
		return nil, err
	}
	if !f.warned && f.doubts() != nil {
		f.warned = true
		f.leftOut.say(f.doubts()[0])
	}
	if signal.index == len(f.places) {
		if f.places = append(f.places, slices.Index(f.wanted, signal.Name)); f.places[signal.index] < 0 {
			f.leftOut.say(unwanted(signal).String())
		}
	}
	if place := f.places[signal.index]; place >= 0 {
		return []float64{float64(place), signal.valueOf(cell, f.leftOut)}, nil
	}
	return nil, nil
}

func (f *longFollower) add(at int64, values []float64) error {
	clash, err := f.rows.add(reading{at, int(values[0]), values[1]})
	if clash {
		f.leftOut.Add(clashing)
	}
	return err
}

// finish passes the last row, and says which signals never came.
func (f *longFollower) finish() error {
	absent := lists.Where(f.wanted, func(name string) bool {
		return !slices.ContainsFunc(f.signals, func(c *column) bool { return c.Name == name })
	})
	for _, note := range (omission.List{{What: "signal", Names: absent, Where: "the baseline", Why: "the table has no such reading"}}).Notes() {
		f.leftOut.say(note)
	}
	return f.rows.flush()
}
