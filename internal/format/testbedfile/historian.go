package testbedfile

import (
	"fmt"
	"math"
	"regexp"
	"slices"

	"credence/internal/format/table"
	"credence/internal/format/textfile"
	"credence/internal/halt"
	"credence/internal/lists"
	"credence/internal/omission"
	"credence/internal/testbed"
)

// The patterns match what featureName returns.
var (
	tagName   = regexp.MustCompile(`^((tag|point|signal|sensor|item|variable|metric)_?(name|id|path)?|name)$`)
	valueName = regexp.MustCompile(`^(value|val|v?value_?(num|float)|reading)$`)
)

// forBaseline has the words among a column's numbers read as empty cells.
func (s *tableShape) forBaseline(file source, rows *table.Reader) error {
	worded := lists.Where(s.columns, func(c *column) bool { return c.words > 0 })
	s.notes = append(s.notes, omission.List(lists.Map(worded, func(c *column) omission.Omission { return c.wordCells(c.words) })).Notes()...)
	rows.OnRow(func(row []string) {
		for _, c := range worded {
			if !table.IsNumber(row[c.index]) {
				row[c.index] = ""
			}
		}
	})
	return RefuseLong(file.name, s.header)
}

// RefuseLong refuses a table with a row for each reading, whose signals would pass for one.
func RefuseLong(name string, header []string) error {
	find := func(pattern *regexp.Regexp) int {
		return slices.IndexFunc(header, func(heading string) bool { return pattern.MatchString(featureName(heading)) })
	}
	if tag, value := find(tagName), find(valueName); tag >= 0 && value >= 0 {
		return textfile.Errorf(name, 0, "the table has a row for each reading, named in %.40q, and a baseline needs a column for each signal; "+
			"export or pivot it so, or drop that column if it names one signal", header[tag])
	}
	return nil
}

// wordCells is the omission of what a historian writes in place of a reading, such as Bad.
func (c *column) wordCells(count int) omission.Omission {
	return omission.Omission{What: "cell", Count: count, Where: fmt.Sprintf("%.40q", c.Heading), Why: "text among readings is taken for none"}
}

// joinRows makes one of the rows of one time, as tables with different columns give them. Rows that disagree stay apart.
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
