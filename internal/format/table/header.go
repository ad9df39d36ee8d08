package table

import (
	"errors"
	"io"
	"regexp"
	"slices"
	"strings"

	"credence/internal/format/textfile"
	"credence/internal/words"
)

// headRows is how many rows are examined to find the separator and the header.
const headRows = 50

// Below returns the table that starts at line, the one last read from lines, or
// nil if isHeader accepts no way to split that line. Unlike Open it reads no row
// ahead, and lets columns share a name.
func Below(name string, lines *textfile.Lines, line string, isHeader func(cells []string) bool) *Reader {
	for _, separator := range []byte(string(chooseSeparator([]string{line})) + separators) {
		d := &delimited{name: name, separator: separator, ahead: []string{line}, line: lines.Number() - 1}
		if cells, number, err := d.next(); err == nil && isHeader(cells) {
			d.lines = lines
			return &Reader{name: name, source: d.next, columns: slices.Clone(cells[:extent(cells)]), current: record{line: number}}
		}
	}
	return nil
}

func (t *Reader) readHeader() error {
	var head []record
	for len(head) < headRows {
		row, err := t.nextFilled()
		if errors.Is(err, io.EOF) {
			break
		}
		if err != nil {
			return err
		}
		head = append(head, record{slices.Clone(row.cells), row.line, row.blanks})
	}
	if len(head) == 0 {
		return textfile.Errorf(t.name, 0, "the file is empty; expected a table with a header")
	}
	titles := countTitleRows(head)
	titles += countRowsAboveTime(head[titles:])
	for _, title := range head[:titles] {
		t.titles = append(t.titles, title.cells[:extent(title.cells)])
	}
	header := head[titles]
	t.current, t.ahead = header, head[titles+1:]
	t.columns = header.cells[:extent(header.cells)]

	t.byKey = make(map[string]int, len(t.columns))
	for i, name := range t.columns {
		key := words.Key(name)
		first, seen := t.byKey[key]
		if seen && !t.twins {
			return t.Errorf(header.line, i, "column %d has the same name; the header must give each column its own", first+1)
		}
		if name != "" && !seen {
			t.byKey[key] = i
		}
	}
	return nil
}

// countTitleRows returns how many rows stand above the header. A title is
// much narrower than the table, or somewhat narrower and set apart from it.
// A row that falls just short stays the header, so that its fault is reported.
func countTitleRows(head []record) int {
	extents := make([]int, len(head))
	for i, row := range head {
		extents[i] = extent(row.cells)
	}
	// The upper quartile discounts both an overlong row and rows that end in
	// missing values.
	width := slices.Sorted(slices.Values(extents))[len(head)*3/4]
	margin := width
	for _, row := range head {
		margin = min(margin, slices.IndexFunc(row.cells, isFilled))
	}
	isMuchNarrower := func(extent int) bool { return 2*(extent-margin) <= width-margin }

	titles := 0
	for i, row := range head[:len(head)-1] {
		if extents[i] >= width {
			break
		}
		setApart := head[i+1].line > row.line+1 || strings.HasPrefix(row.cells[0], "#")
		if isMuchNarrower(extents[i]) && titles == i || setApart && !slices.ContainsFunc(head[i+1].cells, IsNumber) {
			titles = i + 1
		}
	}
	// Numbers are no header: what looked like a title is one that lacks names.
	if cells := head[titles].cells; !slices.ContainsFunc(cells, isWord) {
		return 0
	}
	return titles
}

var timeHeading = regexp.MustCompile(`(?i)^[_@]?(time|time[ _]?stamp|date|date[ _]?time)([ _]?(utc|gmt|local|\(.*\)|\[.*\]))?$`)

// countRowsAboveTime finds titles that are as wide as the table, such as InfluxDB's annotations. They name no time,
// where a row below them does, above a column of times.
func countRowsAboveTime(head []record) int {
	last := head[len(head)-1].cells
	for i, row := range head {
		for column, cell := range row.cells[:min(len(row.cells), len(last))] {
			if !timeHeading.MatchString(cell) || !isTime(last[column]) || slices.ContainsFunc(row.cells, isTime) {
				continue
			}
			// A title may state a time too, but rows of values do so one after another.
			if i > 1 && slices.ContainsFunc(head[i-1].cells, isTime) && slices.ContainsFunc(head[i-2].cells, isTime) {
				return 0
			}
			return i
		}
	}
	return 0
}

func isTime(cell string) bool {
	_, _, _, err := ParseTimeEitherWay(cell)
	return err == nil
}

// repeatsAnnotation reports whether the current row begins as a title such as #group did.
func (t *Reader) repeatsAnnotation() bool {
	first := t.Row()[0]
	return len(first) > 1 && first[0] == '#' && slices.ContainsFunc(t.titles, func(title []string) bool { return title[0] == first })
}

// repeatsHeader reports whether the current row is the header of a further
// file that was appended. Names such as 0,1 or A,B could as well be values.
func (t *Reader) repeatsHeader() bool {
	return len(t.columns) > 1 && slices.Equal(t.Row(), t.columns) &&
		slices.ContainsFunc(t.columns, func(name string) bool { return len(name) > 1 && isWord(name) })
}

// extent returns the number of cells up to the last one that is filled.
func extent(cells []string) int {
	n := len(cells)
	for n > 0 && cells[n-1] == "" {
		n--
	}
	return n
}

func isWord(cell string) bool { return cell != "" && !IsNumber(cell) }
