package testbedfile

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"credence/internal/format/table"
	"credence/internal/format/textfile"
	"credence/internal/halt"
	"credence/internal/omission"
	"credence/internal/testbed"
	"credence/internal/words"
)

// The patterns match what featureName returns.
var (
	tagName     = regexp.MustCompile(`^_?((tag|point|signal|sensor|item|variable|metric|field|attribute|measurement)_?(name|id|path)?|name)$`)
	ownerName   = regexp.MustCompile(`^(device|host|station|substation|asset|equipment|element|site|location|rtu|plc)_?(name|id)?$`)
	valueName   = regexp.MustCompile(`^_?(value|val|v?value_?(num|float)|reading)$`)
	qualityName = regexp.MustCompile(`^(quality|status)(_?(code|string))?$`)
)

// mostClashes is the share of readings that may differ from another of their signal and time, as when the clocks go back.
const mostClashes = 0.1

// maxTitle bounds a signal's name, in bytes.
const maxTitle = 1024

var (
	nameless = omission.Omission{What: "reading", Count: 1, Why: "no signal is named"}
	clashing = omission.Omission{What: "reading", Count: 1, Why: "the signal has another value at the same time, and the later one stands"}
)

// longTable is the shape of a historian's table with a row for each reading, such as time, tag and value.
type longTable struct {
	// names are the columns that name a signal together. quality is -1 if there is none.
	names          []int
	value, quality int
	// signals stand for a wide table's columns, in the order in which they came. The index of each is its place here.
	signals []*column
	// byTitle holds each as it was spelled, and by its key.
	byTitle map[string]*column
}

// findLong takes the columns for those of a long table, if they are.
func (s *tableShape) findLong() {
	named := func(patterns ...*regexp.Regexp) (indexes []int) {
		for _, c := range s.columns {
			if slices.ContainsFunc(patterns, func(p *regexp.Regexp) bool { return p.MatchString(c.Name) }) {
				indexes = append(indexes, c.index)
			}
		}
		return indexes
	}
	if named(tagName) == nil || named(valueName) == nil {
		return
	}
	l := &longTable{names: named(tagName, ownerName), value: named(valueName)[0], quality: append(named(qualityName), -1)[0], byTitle: map[string]*column{}}
	unused := omission.Omission{What: "column", Why: "the table has a row for each reading, of which only the time, name, value and quality are read"}
	for _, c := range s.columns {
		if c.Name != "" && c.index != l.value && c.index != l.quality && !slices.Contains(l.names, c.index) {
			unused.Names = append(unused.Names, fmt.Sprintf("%.40q", c.Heading))
		}
	}
	s.long, s.columns, s.notes = l, nil, append(s.notes, omission.List{unused}.Notes()...)
}

// read returns the current row's signal, which is nil if it has no name, and its value.
func (l *longTable) read(rows *table.Reader) (signal *column, cell string, _ error) {
	title := ""
	for _, i := range l.names {
		if part := rows.Row()[i]; title == "" {
			title = part
		} else if part != "" {
			title += " " + part
		}
	}
	// OPC's words for a value that is not to be used all begin so.
	if cell = rows.Row()[l.value]; strings.HasPrefix(strings.ToLower(rows.Cell(l.quality)), "bad") {
		cell = "Bad"
	}
	if signal = l.byTitle[title]; signal != nil || title == "" {
		return signal, cell, nil
	}
	title = strings.Clone(title)
	if signal = l.byTitle[words.Key(title)]; signal != nil {
		return signal, cell, nil
	}
	if len(l.signals) == table.MaxColumns || len(title) > maxTitle {
		return nil, "", rows.Errorf(rows.Line(), l.names[0], "the table passes the limit of %d signals, with names of %d bytes", table.MaxColumns, maxTitle)
	}
	signal = &column{Feature: testbed.Feature{Name: featureName(title), Heading: title, Domain: testbed.Cyber}, index: len(l.signals)}
	l.signals, l.byTitle[title], l.byTitle[words.Key(title)] = append(l.signals, signal), signal, signal
	return signal, cell, nil
}

// readLong returns a long table's rows, as the wide one would give them, in time order.
func (s *tableShape) readLong(ctx context.Context, file source) (testbed.Sensor, error) {
	var signals []int32
	series, err := s.readSeries(ctx, file, []int{s.long.value}, func(rows *table.Reader, row []string) {
		signal, cell, _ := s.long.read(rows) // The first reading has refused what this would.
		if signals = append(signals, -1); signal != nil {
			signals[len(signals)-1] = int32(signal.index)
		}
		if row[s.long.value] = ""; table.IsNumber(cell) {
			row[s.long.value] = cell
		} else if truth, ok := truthValues[strings.ToLower(cell)]; ok {
			row[s.long.value] = strconv.Itoa(int(truth))
		}
	})
	if err != nil {
		return testbed.Sensor{}, err
	}
	stop, sensor := halt.On(ctx), testbed.Sensor{Dates: datesOf(series.Order)}
	for _, c := range s.long.signals {
		c.Values = nil
	}
	rows := pivot{pass: func(at int64, row []reading) error {
		if sensor.Times = append(sensor.Times, at); len(sensor.Times)*len(s.long.signals) > table.MaxSeriesValues {
			return errTooManyNumbers(file.name)
		}
		for _, r := range row {
			c := s.long.signals[r.signal]
			c.Values = append(padded(c.Values, len(sensor.Times)-1), r.value)
		}
		return nil
	}}
	var leftOut omission.List
	clashes := 0
	for _, i := range byTime(stop, series.Times) {
		if stop.Check(); signals[i] < 0 {
			leftOut.Add(nameless)
		} else if clash, err := rows.add(reading{series.Times[i], int(signals[i]), series.Values[0][i]}); err != nil {
			return testbed.Sensor{}, err
		} else if clash {
			leftOut.Add(clashing)
			clashes++
		}
	}
	if float64(clashes) > mostClashes*float64(len(signals)) {
		return testbed.Sensor{}, textfile.Errorf(file.name, 0, "%d of the %d readings differ from another with the same time and %.40q; "+
			"if a further column tells them apart, name it device, and else export finer times", clashes, len(signals), s.header[s.long.names[0]])
	}
	err = rows.flush()
	for _, c := range s.columns {
		c.Values = padded(c.Values, len(sensor.Times))
		sensor.Features = append(sensor.Features, c.Feature)
	}
	s.notes = append(s.notes, leftOut.Notes()...)
	return sensor, err
}
