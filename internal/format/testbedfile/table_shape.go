package testbedfile

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"math"
	"regexp"
	"slices"
	"strings"

	"credence/internal/format/table"
	"credence/internal/format/textfile"
	"credence/internal/lists"
	"credence/internal/omission"
	"credence/internal/testbed"
	"credence/internal/words"
)

// The patterns match what featureName returns.
var (
	// timeNames are in order of preference.
	timeNames = []*regexp.Regexp{
		regexp.MustCompile(`^(timestamp|time_stamp|date_?time|(frame\.)?time_epoch)$`),
		regexp.MustCompile(`^(time|frame\.time)$`),
		regexp.MustCompile(`^(@?timestamp|date_?time|time)_?\(?(utc|gmt|local)?\)?$|^(ts|epoch|unix_?time|date)$`),
	}
	// historianTime serves only a baseline, as a stored classifier may have such a column for a feature.
	historianTime = regexp.MustCompile(`^(_time|t_stamp|time_?string)$`)
	dateName      = regexp.MustCompile(`^(date|day)_?\(?(utc|gmt|local)?\)?$`)
	indexName     = regexp.MustCompile(`^(|#|no\.?|nr\.?|id|idx|index|row|row_(id|number)|frame[._]number|unnamed:_\d+)$`)
	labelName     = regexp.MustCompile(`^(y|y_true|gt|att_flag|changepoint|fault_?number|is_?fault|` +
		`target|class|category|outcome|verdict|marker|normal|benign|(is_?)?(anomaly|anomalous|alert))$|` +
		`label|attack|malicious|intrusion|truth|snort_alert`)
	scoreName  = regexp.MustCompile(`score|probability|confidence|(^|[_.])(p|prob|proba)($|[_.(])`)
	wordBreaks = strings.NewReplacer(" ", "_", "-", "_")
	// truthValues has the states of switches too. A closed breaker is 1, as in DNP3 and IEC 104.
	truthValues = map[string]float64{
		"true": 1, "yes": 1, "on": 1, "closed": 1, "running": 1, "active": 1,
		"false": 0, "no": 0, "off": 0, "open": 0, "stopped": 0, "inactive": 0,
	}
)

// featureName gives one name to the spellings of a heading in different files.
func featureName(heading string) string { return wordBreaks.Replace(words.Key(heading)) }

// tableShape is what a first reading finds out about a lab's own table.
type tableShape struct {
	header []string
	head   [][]string
	// date is -1 unless it stands apart from the time.
	time, date int
	// local marks the rows whose time states no zone.
	local []bool
	// columns are the features, sorted by name.
	columns []*column
	notes   []string
	// units counts the rows of units below the header.
	units int
	// long is set if a row is one reading. The columns are then its signals.
	long *longTable
}

type column struct {
	testbed.Feature
	index int
	// The counts of cells that are not missing. While there are no numbers,
	// Values holds the truths.
	numbers, truths, words int
	outsideUnit            bool
	// first is the first cell that is not empty, and varies tells that another differs.
	first  string
	varies bool
}

func (c *column) observe(cell string) {
	if c.first == "" {
		c.first = strings.Clone(cell)
	}
	c.varies = c.varies || cell != "" && cell != c.first
	value := math.NaN()
	if number, ok := table.Number(cell); ok {
		c.numbers++
		c.outsideUnit = c.outsideUnit || number < 0 || number > 1
	} else if truth, ok := truthValues[strings.ToLower(cell)]; ok {
		c.truths++
		value = truth
	} else if !table.IsMissing(cell) && !table.IsNone(cell) {
		c.words++
	}
	if c.numbers == 0 {
		c.Values = append(c.Values, value)
	} else {
		c.Values = nil
	}
}

func (c *column) isLabel() bool {
	return labelName.MatchString(c.Name) && (!scoreName.MatchString(c.Name) || strings.Contains(c.Name, "label"))
}

// unfit returns why the column is no feature, or "". A few words among numbers
// are faults, which the second reading reports.
func (c *column) unfit() string {
	switch {
	case c.isLabel():
		return "named like a label, which is never a feature (if it is a reading, rename it)"
	case indexName.MatchString(c.Name) || slices.ContainsFunc(timeNames, func(p *regexp.Regexp) bool { return p.MatchString(c.Name) }):
		return "an index or a time"
	case c.numbers+c.truths+c.words == 0:
		return "empty"
	case c.numbers == 0 && 20*c.words <= c.truths: // A switch is in transit now and then.
	case c.words+c.truths > c.numbers:
		return "text"
	}
	return ""
}

func (s *tableShape) kind() Kind {
	if len(s.columns) == 1 && scoreName.MatchString(s.columns[0].Name) && !s.columns[0].outsideUnit {
		return KindScores
	}
	return KindFeatures
}

func (s source) readRows(ctx context.Context, use func(*table.Reader) error) error {
	return s.read(ctx, func(r io.Reader) error {
		rows, err := table.Open(ctx, s.name, r)
		if err != nil {
			return err
		}
		defer rows.Close()
		return use(rows)
	})
}

// scanTable finds the time and the features from up to maxRows rows.
func scanTable(ctx context.Context, file source, maxRows int) (*tableShape, error) {
	shape := &tableShape{}
	err := file.readRows(ctx, func(rows *table.Reader) error {
		if err := shape.readHeader(file, rows); err != nil {
			return err
		}
		// The times of one hour state their zone alike, and asking is slow.
		var hour [2]string
		zoned := false
		for more := true; more && len(shape.local) < maxRows; more = rows.Next() {
			row := rows.Row()
			if len(shape.head) < previewRows {
				shape.head = append(shape.head, slices.Clone(row))
			}
			if before, after, _ := table.CutMinutes(row[shape.time]); hour != [2]string{before, after} {
				hour, zoned = [2]string{before, after}, table.StatesZone(row[shape.time])
			}
			shape.local = append(shape.local, !zoned)
			if len(shape.local)*len(shape.columns) > table.MaxSeriesValues {
				return errTooManyNumbers(file.name)
			}
			for _, c := range shape.columns {
				c.observe(row[c.index])
			}
			if shape.long == nil {
				continue
			}
			if signal, cell, err := shape.long.read(rows); err != nil {
				return err
			} else if signal != nil {
				signal.observe(cell)
			}
		}
		return rows.Err()
	})
	if err != nil {
		return nil, err
	}
	if shape.long != nil {
		shape.columns = slices.Clone(shape.long.signals)
	}
	return shape, shape.chooseFeatures(file)
}

func errTooManyNumbers(name string) error {
	return textfile.Errorf(name, 0, "this location has more than the limit of %d numbers", table.MaxSeriesValues)
}

// maxUnitRows allows for a logger's rows of units and of how each value was sampled.
const maxUnitRows = 3

// holdsUnits tells a row that has no time, and next to no numbers.
func holdsUnits(rows *table.Reader) bool {
	numbers := len(lists.Where(rows.Row(), table.IsNumber))
	for column := range rows.Row() {
		if rows.HoldsTime(column) {
			return false
		}
	}
	return numbers == 0 || 3*numbers < len(lists.Where(rows.Row(), func(cell string) bool { return cell != "" }))
}

// readHeader applies the manifest's lists and finds the time. It leaves rows at the first row of values.
func (s *tableShape) readHeader(file source, rows *table.Reader) error {
	more := rows.Next()
	for ; more && s.units < maxUnitRows && holdsUnits(rows); more = rows.Next() {
		s.units++
	}
	s.notes = append(s.notes, omission.List{{What: "row", Count: s.units, Why: "no time and next to no number, as in a row of units"}}.Notes()...)
	if !more {
		return cmp.Or(rows.Err(), rows.NoRows())
	}
	s.header = rows.Columns()
	for i, heading := range s.header {
		s.columns = append(s.columns, &column{Feature: testbed.Feature{Name: featureName(heading), Heading: heading, Domain: testbed.Cyber}, index: i})
	}
	ignored := make([]bool, len(s.header))
	for i, name := range slices.Concat(file.Physical, file.Ignore) {
		switch index := rows.Column(strings.TrimSpace(name)); {
		case index < 0:
			return textfile.Errorf(file.name, 0, "the header has no column %.60q, which is listed as physical or to ignore", name)
		case i < len(file.Physical):
			s.columns[index].Domain = testbed.Physical
		default:
			ignored[index] = true
		}
	}
	s.columns = slices.DeleteFunc(s.columns, func(c *column) bool { return ignored[c.index] })

	found, patterns := -1, timeNames
	if file.options.AnyTraffic {
		patterns = append(slices.Clip(patterns), historianTime)
	}
	for _, pattern := range patterns {
		if found < 0 {
			found = slices.IndexFunc(s.columns, func(c *column) bool { return pattern.MatchString(c.Name) })
		}
	}
	if found < 0 {
		found = slices.IndexFunc(s.columns, func(c *column) bool {
			cell := rows.Row()[c.index]
			_, err := table.ParseTime(cell)
			return err == nil && strings.Contains(cell, ":")
		})
	}
	if found < 0 {
		return textfile.Errorf(file.name, 0, "this is no capture, no alert log and no table with a column named time")
	}
	s.time = s.columns[found].index
	s.columns, s.date = slices.Delete(s.columns, found, found+1), -1
	if at := slices.IndexFunc(s.columns, func(c *column) bool { return dateName.MatchString(c.Name) }); at >= 0 && rows.JoinDate(s.columns[at].index, s.time) {
		s.date = s.columns[at].index
		s.columns = slices.Delete(s.columns, at, at+1)
	}
	if file.options.AnyTraffic {
		s.findLong()
	}
	return nil
}

func (s *tableShape) chooseFeatures(file source) error {
	slices.SortStableFunc(s.columns, func(a, b *column) int { return cmp.Compare(a.Name, b.Name) })
	var omitted omission.List
	noun := "column"
	if s.long != nil {
		noun = "signal"
	}
	s.columns = slices.DeleteFunc(s.columns, func(c *column) bool {
		if file.options.AllNormal && c.isLabel() && c.varies {
			s.notes = append(s.notes, fmt.Sprintf("the labels in %.40q differ, and every row is learned as normal; remove any rows of attacks", c.Heading))
		}
		reason := c.unfit()
		if reason != "" && (c.Name != "" || c.numbers+c.truths+c.words > 0) {
			omitted.Add(omission.Of(noun, fmt.Sprintf("%.40q", c.Heading), reason))
		}
		return reason != ""
	})
	s.notes = append(s.notes, omitted.Notes()...)
	if len(s.columns) == 0 {
		return textfile.Errorf(file.name, 0, "%s", strings.Join(append([]string{"no column beside the time is a feature."}, s.notes...), " "))
	}
	for i, c := range s.columns[1:] {
		if c.Name == s.columns[i].Name {
			return textfile.Errorf(file.name, 0, "the columns %.40q and %.40q are named too much alike", s.columns[i].Heading, c.Heading)
		}
	}
	if file.Kind == KindScores && len(s.columns) > 1 {
		s.columns = slices.DeleteFunc(s.columns, func(c *column) bool { return !scoreName.MatchString(c.Name) })
		if len(s.columns) != 1 {
			return textfile.Errorf(file.name, 0, "several columns could be the score; list the others under ignore")
		}
		s.notes = append(s.notes, fmt.Sprintf("the score is the column %.40q", s.columns[0].Heading))
	}
	return nil
}
