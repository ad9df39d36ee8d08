package testbedfile

import (
	"cmp"
	"context"
	"iter"
	"maps"
	"math"
	"slices"
	"sort"
	"time"

	"gonum.org/v1/gonum/floats"

	"credence/internal/format/alertlog"
	"credence/internal/format/table"
	"credence/internal/format/textfile"
	"credence/internal/halt"
	"credence/internal/lists"
	"credence/internal/omission"
	"credence/internal/testbed"
)

var dateOrders = map[testbed.DateOrder]table.Order{testbed.DayFirst: table.DayFirst, testbed.MonthFirst: table.MonthFirst}

func datesOf(order table.Order) testbed.DateOrder {
	for name, known := range dateOrders {
		if known == order {
			return name
		}
	}
	return ""
}

// tablePart is what one table gives, in its own order.
type tablePart struct {
	testbed.Sensor
	// A row of a long table has one of the readings, for the feature at its place in signals, or for none at -1.
	readings []float64
	signals  []int32
	// places holds each feature's among those of all parts.
	places []int
}

// row yields its values, by their places.
func (p *tablePart) row(row int) iter.Seq2[int, float64] {
	return func(yield func(int, float64) bool) {
		if p.signals != nil {
			if signal := p.signals[row]; signal >= 0 {
				yield(p.places[signal], p.readings[row])
			}
			return
		}
		for i, feature := range p.Features {
			if !yield(p.places[i], feature.Values[row]) {
				return
			}
		}
	}
}

// readTables returns the sensor whose rows are in a lab's own tables of one kind.
func readTables(ctx context.Context, files []source) (_ testbed.Sensor, notes []string, _ error) {
	joined := testbed.Sensor{Scored: files[0].Kind == KindScores, OwnTable: true}
	byName := map[string]*testbed.Feature{}
	var parts []tablePart
	numbers := 0
	for _, file := range files {
		part, shape, err := readTable(ctx, file)
		if err != nil {
			return testbed.Sensor{}, nil, err
		}
		notes = append(notes, file.about(shape.notes...)...)
		file.cover(slices.Min(part.Times), slices.Max(part.Times))
		numbers += len(part.readings)
		for _, feature := range part.Features {
			if numbers += len(feature.Values); byName[feature.Name] == nil {
				byName[feature.Name] = &testbed.Feature{Name: feature.Name, Heading: feature.Heading, Domain: testbed.Cyber}
			}
			if feature.Domain == testbed.Physical {
				byName[feature.Name].Domain = testbed.Physical
			}
		}
		if numbers > table.MaxSeriesValues {
			return testbed.Sensor{}, nil, errTooManyNumbers(file.name)
		}
		parts, joined.Dates = append(parts, part), cmp.Or(joined.Dates, part.Dates)
	}
	names := slices.Sorted(maps.Keys(byName))
	joined.Features = lists.Map(names, func(name string) testbed.Feature { return *byName[name] })
	for i, part := range parts {
		parts[i].places = lists.Map(part.Features, func(f testbed.Feature) int { return sort.SearchStrings(names, f.Name) })
	}
	stop, first := halt.On(ctx), files[0]
	if first.options.AnyTraffic && needPivot(parts) {
		leftOut, err := pivotInto(stop, &joined, parts, first.name)
		return joined, append(notes, leftOut.Notes()...), err
	}
	if err := concatInto(&joined, parts, first.name); err != nil {
		return testbed.Sensor{}, nil, err
	}
	if sortRows(stop, &joined); !first.options.AnyTraffic || joined.Scored {
		return joined, notes, nil
	}
	if len(files) > 1 {
		joinRows(stop, &joined)
	}
	return joined, notes, refuseMixed(&joined, first.name)
}

// concatInto gives a sensor, which has the features of all parts, their rows one after another. It uses up the parts.
func concatInto(s *testbed.Sensor, parts []tablePart, name string) error {
	for _, part := range parts {
		s.Times = append(s.Times, part.Times...)
	}
	if len(s.Times)*len(s.Features) > table.MaxSeriesValues {
		return errTooManyNumbers(name)
	}
	rows := 0
	for _, part := range parts {
		for i, place := range part.places {
			if whole := &s.Features[place]; rows == 0 {
				whole.Values = part.Features[i].Values
			} else {
				whole.Values = append(lists.Padded(whole.Values, rows, math.NaN()), part.Features[i].Values...)
			}
			part.Features[i].Values = nil
		}
		rows += len(part.Times)
	}
	for i := range s.Features {
		s.Features[i].Values = lists.Padded(s.Features[i].Values, rows, math.NaN())
	}
	return nil
}

// readTable returns the rows of one table, in its own order.
func readTable(ctx context.Context, file source) (tablePart, *tableShape, error) {
	shape, err := scanTable(ctx, file, math.MaxInt)
	if err != nil {
		return tablePart{}, nil, err
	}
	// A historian writes words in place of readings. For a classifier they are faults.
	worded := lists.Where(shape.columns, func(c *column) bool { return c.words > 0 && file.options.AnyTraffic })
	shape.notes = append(shape.notes, omission.List(lists.Map(worded, func(c *column) omission.Omission { return c.wordCells(c.words) })).Notes()...)
	if shape.long != nil {
		part, err := shape.readLong(ctx, file)
		return part, shape, err
	}
	var numeric []int
	for _, c := range shape.columns {
		if c.Values == nil {
			numeric = append(numeric, c.index)
		}
	}
	series, err := shape.readSeries(ctx, file, numeric, func(_ *table.Reader, row []string) {
		for _, c := range worded {
			if !table.IsNumber(row[c.index]) {
				row[c.index] = ""
			}
		}
	})
	if err != nil {
		return tablePart{}, nil, err
	}
	sensor := testbed.Sensor{Times: series.Times, Dates: datesOf(series.Order)}
	for _, c := range shape.columns {
		if c.Values == nil {
			c.Values, series.Values = series.Values[0], series.Values[1:]
		}
		sensor.Features = append(sensor.Features, c.Feature)
	}
	if file.Kind == KindScores {
		err = keepScores(halt.On(ctx), &sensor, file.name)
	}
	shape.noteGaps(sensor)
	return tablePart{Sensor: sensor}, shape, err
}

// readSeries reads the file again for its times and some columns, after prepare has seen each row.
func (s *tableShape) readSeries(ctx context.Context, file source, columns []int, prepare func(*table.Reader, []string)) (series table.Series, err error) {
	err = file.readRows(ctx, func(rows *table.Reader) error {
		for range s.units {
			rows.Next()
		}
		if s.date >= 0 {
			rows.JoinDate(s.date, s.time)
		}
		rows.OnRow(func(row []string) { prepare(rows, row) })
		series, err = rows.ReadSeries(s.time, columns, dateOrders[file.options.Dates])
		return err
	})
	if err != nil {
		return series, err
	}
	if len(series.Times) != len(s.local) {
		return series, textfile.Errorf(file.name, 0, "the file changed while it was read")
	}
	return series, s.setClock(halt.On(ctx), file, series.Times)
}

// gapEffect says what becomes of a cell without a usable value.
const gapEffect = "a classifier estimates one, and a baseline alarms if a signal stays unread"

// noteGaps counts the rows without a score, and the features' empty cells.
func (s *tableShape) noteGaps(read testbed.Sensor) {
	cells := 0
	for _, feature := range read.Features {
		cells += floats.Count(math.IsNaN, feature.Values)
	}
	s.notes = append(s.notes, omission.List{
		{What: "row", Count: len(s.local) - len(read.Times), Why: "no score"},
		{What: "cell", Count: cells, Why: "no value; " + gapEffect},
	}.Notes()...)
}

// setClock moves times, which were read as UTC, to the file's zone and by its offset.
func (s *tableShape) setClock(stop halt.Signal, file source, times []int64) error {
	clock := file.clock()
	if clock.Zone == nil && slices.Contains(s.local, true) {
		s.notes = append(s.notes, "times without a zone are taken as UTC")
	}
	for i, at := range times {
		stop.Check()
		if clock.Zone != nil && s.local[i] {
			wall := time.Unix(0, at).UTC()
			moment, late := alertlog.Instants(wall, clock.Zone)
			if _, offset := moment.In(clock.Zone).Zone(); !moment.Equal(late) || wall.Sub(moment) != time.Duration(offset)*time.Second {
				return textfile.Errorf(file.name, 0, "%s occurs twice or never in %s, where the clocks change; state the zone as an offset such as UTC-5",
					wall.Format(time.DateTime), clock.Zone)
			}
			at = moment.UnixNano()
		}
		times[i] = at + int64(file.Offset)
	}
	return nil
}

// keepScores checks the one feature as scores, and drops the rows without one.
func keepScores(stop halt.Signal, s *testbed.Sensor, name string) error {
	var rows []int
	for i, score := range s.Features[0].Values {
		if score < 0 || score > 1 {
			return textfile.Errorf(name, 0, "the score %g in row %d below the header is not between 0 and 1; "+
				"rescale the scores, or set the kind to features", score, i+1)
		}
		if !math.IsNaN(score) {
			rows = append(rows, i)
		}
	}
	keepRows(stop, s, rows)
	s.Features[0].Name = "score"
	return nil
}
