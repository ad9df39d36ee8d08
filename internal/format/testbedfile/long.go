package testbedfile

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"credence/internal/format/table"
	"credence/internal/lists"
	"credence/internal/omission"
	"credence/internal/testbed"
	"credence/internal/words"
)

// The patterns match what featureName returns.
var (
	tagName = regexp.MustCompile(`^_?((tag|(pi_)?point|signal|sensor|item|var|variable|metric|field|attribute|measurement|channel|parameter|node)` +
		`_?(name|id|path)?|name|tags|path|key)$`)
	ownerName   = regexp.MustCompile(`^(device|host|station|substation|asset|equipment|element|site|location|rtu|plc)_?(name|id)?$`)
	valueName   = regexp.MustCompile(`^_?((v|var|int|float)?_?value(_?(num|float))?|val|reading|wert|avg|average|mean)$`)
	qualityName = regexp.MustCompile(`^((opc_?)?quality|status)(_?(code|string))?$|^(good|data_?integrity)$`)
)

// maxTitle bounds a signal's name, in bytes.
const maxTitle = 1024

// OPC DA's codes are bad below opcUncertain, and opcGood tells them from other makers'.
const opcUncertain, opcGood = 64, 192

var (
	nameless   = omission.Omission{What: "reading", Count: 1, Why: "no signal is named"}
	badQuality = omission.Omission{What: "reading", Count: 1, Why: "the quality is bad"}
)

// longTable is the shape of a historian's table with a row for each reading, such as time, tag and value.
type longTable struct {
	// names are the columns that name a signal together. Of the values, the first that is filled counts. quality is -1 if there is none.
	names, values []int
	quality       int
	// signals stand for a wide table's columns, in the order in which they came. The index of each is its place here.
	signals []*column
	// byTitle holds each as it was spelled, and by its key.
	byTitle map[string]*column
	// firstCode is the first quality that is a number. codesVary and isOPC follow from the rest.
	firstCode        string
	codesVary, isOPC bool
	// leave is told of each reading that is left out.
	leave func(omission.Omission)
}

// findLong takes the columns for those of a long table, if they are.
func (s *tableShape) findLong() {
	named := func(pattern *regexp.Regexp) []int {
		return lists.Map(lists.Where(s.columns, func(c *column) bool { return pattern.MatchString(c.Name) }), func(c *column) int { return c.index })
	}
	l := &longTable{names: slices.Concat(named(ownerName), named(tagName)), values: named(valueName), quality: append(named(qualityName), -1)[0]}
	if len(named(tagName)) == 0 || len(l.values) == 0 {
		return
	}
	l.byTitle, l.leave = map[string]*column{}, func(omission.Omission) {}
	quoted := func(index int) string { return fmt.Sprintf("%.40q", s.header[index]) }
	unused := omission.Omission{What: "column", Why: "only a reading's time, name, value and quality are read"}
	for _, c := range s.columns {
		if c.Name != "" && c.index != l.quality && !slices.Contains(slices.Concat(l.names, l.values), c.index) {
			unused.Names = append(unused.Names, quoted(c.index))
		}
	}
	s.notes = append(s.notes, "each row is one reading, of the signal that is named in "+strings.Join(lists.Map(l.names, quoted), " and "))
	s.long, s.columns, s.notes = l, nil, append(s.notes, omission.List{unused}.Notes()...)
}

// read returns the current row's signal, which is nil if it has no name, and its value.
func (l *longTable) read(rows *table.Reader) (signal *column, cell string, _ error) {
	title := ""
	for _, i := range l.names {
		// InfluxDB calls a measurement's only field so.
		if part := rows.Row()[i]; part != "" && (part != "value" || len(l.names) == 1) {
			title = strings.TrimSpace(title + " " + part)
		}
	}
	if title == "" {
		l.leave(nameless)
		return nil, "", nil
	}
	for i := 0; cell == "" && i < len(l.values); i++ {
		cell = rows.Cell(l.values[i])
	}
	if l.isBad(rows.Cell(l.quality)) {
		l.leave(badQuality)
		cell = ""
	}
	if signal = l.byTitle[title]; signal != nil {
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

func (l *longTable) isBad(quality string) bool {
	if quality == "" {
		return false
	}
	code, isCode := table.Number(quality)
	if !isCode {
		quality = strings.ToLower(quality)
		return strings.HasPrefix(quality, "bad") || quality == "false"
	}
	if l.firstCode == "" {
		l.firstCode = strings.Clone(quality)
	}
	l.codesVary, l.isOPC = l.codesVary || quality != l.firstCode, l.isOPC || code == opcGood
	return l.isOPC && code < opcUncertain
}

// doubts says what the qualities so far leave open.
func (l *longTable) doubts() []string {
	if !l.codesVary || l.isOPC {
		return nil
	}
	return []string{"the codes of quality vary and are not OPC's, so every reading is used; write Bad for the bad ones, or remove them"}
}

// readLong returns a long table's readings, with its signals as features without values.
func (s *tableShape) readLong(ctx context.Context, file source) (tablePart, error) {
	var read tablePart
	var leftOut omission.List
	places := slices.Repeat([]int32{-1}, len(s.long.signals))
	for _, c := range s.columns {
		if wanted := file.options.Signals; wanted != nil && !slices.Contains(wanted, c.Name) {
			leftOut.Add(unwanted(c))
			continue
		}
		places[c.index], c.Values = int32(len(read.Features)), nil
		read.Features = append(read.Features, c.Feature)
	}
	if read.Features == nil {
		return read, fmt.Errorf("%s has none of the baseline's signals: %s", file.name, words.ListSome(file.options.Signals, 5))
	}
	s.long.leave = leftOut.Add
	value := s.long.values[0]
	series, err := s.readSeries(ctx, file, []int{value}, func(rows *table.Reader, row []string) {
		signal, cell, _ := s.long.read(rows) // The first reading has refused what this would.
		if read.signals, row[value] = append(read.signals, -1), ""; signal == nil || signal.index >= len(places) {
			return
		}
		if read.signals[len(read.signals)-1] = places[signal.index]; table.IsNumber(cell) {
			row[value] = cell
		} else if truth, ok := truthValues[strings.ToLower(cell)]; ok {
			row[value] = strconv.Itoa(int(truth))
		}
	})
	if err != nil {
		return read, err
	}
	read.Times, read.Dates, read.readings = series.Times, datesOf(series.Order), series.Values[0]
	s.notes = slices.Concat(s.notes, leftOut.Notes(), s.long.doubts())
	return read, nil
}

func unwanted(signal *column) omission.Omission {
	return omission.Of("signal", fmt.Sprintf("%.40q", signal.Heading), "the baseline has none of that name")
}
