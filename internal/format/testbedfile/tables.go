package testbedfile

import (
	"cmp"
	"context"
	"maps"
	"math"
	"slices"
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

// readTables returns the sensor whose rows are in a lab's own tables of one kind.
func readTables(ctx context.Context, files []source) (testbed.Sensor, []string, error) {
	joined := testbed.Sensor{Scored: files[0].Kind == KindScores, OwnTable: true}
	byName := map[string]*testbed.Feature{}
	var notes []string
	for _, file := range files {
		part, shape, err := readTable(ctx, file)
		if err != nil {
			return testbed.Sensor{}, nil, err
		}
		notes = append(notes, file.about(shape.notes...)...)
		file.cover(slices.Min(part.Times), slices.Max(part.Times))
		if (len(joined.Times)+len(part.Times))*max(len(byName), len(part.Features)) > table.MaxSeriesValues {
			return testbed.Sensor{}, nil, errTooManyNumbers(file.name)
		}
		for _, feature := range part.Features {
			if byName[feature.Name] == nil {
				byName[feature.Name] = &testbed.Feature{Name: feature.Name, Heading: feature.Heading, Domain: testbed.Cyber}
			}
			whole := byName[feature.Name]
			whole.Values = append(padded(whole.Values, len(joined.Times)), feature.Values...)
			if feature.Domain == testbed.Physical {
				whole.Domain = testbed.Physical
			}
		}
		joined.Times, joined.Dates = append(joined.Times, part.Times...), cmp.Or(joined.Dates, part.Dates)
	}
	if len(joined.Times)*len(byName) > table.MaxSeriesValues {
		return testbed.Sensor{}, nil, errTooManyNumbers(files[0].name)
	}
	for _, name := range slices.Sorted(maps.Keys(byName)) {
		byName[name].Values = padded(byName[name].Values, len(joined.Times))
		joined.Features = append(joined.Features, *byName[name])
	}
	if sortRows(halt.On(ctx), &joined); len(files) > 1 && files[0].options.AnyTraffic {
		joinRows(halt.On(ctx), &joined)
	}
	return joined, notes, nil
}

func padded(values []float64, length int) []float64 {
	for values = slices.Grow(values, length-len(values)); len(values) < length; {
		values = append(values, math.NaN())
	}
	return values
}

// readTable returns the rows of one table, in its own order unless it is long.
func readTable(ctx context.Context, file source) (testbed.Sensor, *tableShape, error) {
	shape, err := scanTable(ctx, file, math.MaxInt)
	if err != nil {
		return testbed.Sensor{}, nil, err
	}
	// A historian writes words in place of readings. For a classifier they are faults.
	worded := lists.Where(shape.columns, func(c *column) bool { return c.words > 0 && file.options.AnyTraffic })
	shape.notes = append(shape.notes, omission.List(lists.Map(worded, func(c *column) omission.Omission { return c.wordCells(c.words) })).Notes()...)
	if shape.long != nil {
		sensor, err := shape.readLong(ctx, file)
		return sensor, shape, err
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
		return testbed.Sensor{}, nil, err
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
	return sensor, shape, err
}

// readSeries reads the file again for its times and some columns, after prepare has seen each row.
func (s *tableShape) readSeries(ctx context.Context, file source, columns []int, prepare func(*table.Reader, []string)) (series table.Series, err error) {
	err = file.readRows(ctx, func(rows *table.Reader) error {
		if s.units {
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

// noteGaps counts the rows without a score, and the features' empty cells.
func (s *tableShape) noteGaps(read testbed.Sensor) {
	cells := 0
	for _, feature := range read.Features {
		cells += floats.Count(math.IsNaN, feature.Values)
	}
	s.notes = append(s.notes, omission.List{
		{What: "row", Count: len(s.local) - len(read.Times), Why: "no score"},
		{What: "cell", Count: cells, Why: "no value, so an estimate stands in"},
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
