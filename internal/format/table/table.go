// Package table reads tables as people and spreadsheets save them: delimited
// text, gzipped or not, and xlsx workbooks. It is the one place where the
// product reads tables. Faults in a file are refusals that hold a *textfile.Error.
package table

import (
	"bufio"
	"context"
	"errors"
	"io"
	"slices"
	"strings"

	"credence/internal/format/textfile"
	"credence/internal/words"
)

// Limits on a table, beside those of package textfile.
const (
	MaxColumns = 16384
	MaxRows    = 50_000_000
)

// Reader streams the rows below a table's header.
type Reader struct {
	name string
	// source returns the next row's trimmed cells, even if all are empty, and the line on which it
	// starts. The cells are valid until the next call. The error after the last row is io.EOF.
	source func() (cells []string, line int, err error)
	// workbook is nil if the table is text.
	workbook *workbook

	columns []string
	byKey   map[string]int
	titles  [][]string

	// ahead holds the rows that were read in search of the header.
	ahead   []record
	current record
	rows    int
	// blanks counts the rows of empty cells, and aboveHeader those that are no part of the table.
	blanks, aboveHeader int
	err                 error
	// misfit is set if err is about the current row's width.
	misfit bool
	// joined holds the columns of a date and of its time of day, if they are apart.
	joined *[2]int
	// twins lets columns share a name.
	twins bool
	onRow func(row []string)
}

type record struct {
	cells []string
	line  int
	// blanks counts the blank rows above it.
	blanks int
}

// Open reads r as far as its header. The content decides the format; name
// serves only in errors. The caller closes the Reader.
func Open(ctx context.Context, name string, r io.Reader) (*Reader, error) {
	return (&Reader{name: name}).open(ctx, r)
}

// OpenWithTwins is Open for a table whose columns may share a name. Column finds the first of them.
func OpenWithTwins(ctx context.Context, name string, r io.Reader) (*Reader, error) {
	return (&Reader{name: name, twins: true}).open(ctx, r)
}

// OnRow has each further row passed to a function, which may change its cells.
func (t *Reader) OnRow(visit func(row []string)) { t.onRow = visit }

func (t *Reader) open(ctx context.Context, r io.Reader) (*Reader, error) {
	name := t.name
	buffered := bufio.NewReader(r)
	magic, err := buffered.Peek(4)
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, textfile.Errorf(name, 0, "%w", err)
	}
	switch string(magic) {
	case "PK\x03\x04":
		t.workbook, err = openWorkbook(ctx, name, buffered)
		t.source = t.workbook.next
	case "\xd0\xcf\x11\xe0":
		err = textfile.Errorf(name, 0, "this is an old or password-protected workbook; save it as xlsx or CSV")
	default:
		d := &delimited{name: name, lines: textfile.NewLines(name, textfile.Decode(ctx, buffered))}
		t.source, err = d.next, d.findSeparator()
	}
	if err != nil {
		return nil, err
	}
	if err := t.readHeader(); err != nil {
		return nil, errors.Join(err, t.Close())
	}
	t.aboveHeader = t.current.blanks
	return t, nil
}

// Close releases the temporary files of a workbook. It leaves the underlying
// reader open.
func (t *Reader) Close() error {
	if t.workbook == nil {
		return nil
	}
	return errors.Join(t.workbook.rows.Close(), t.workbook.file.Close())
}

// Columns returns the header's cells. A column without a name has "".
func (t *Reader) Columns() []string { return t.columns }

// Column returns the index of the first of the named columns that the table has, or -1.
// A name may be in any letter case. Failing that, "Frame Len" serves for frame_len.
func (t *Reader) Column(names ...string) int {
	for _, name := range names {
		if index, ok := t.byKey[words.Key(name)]; ok {
			return index
		}
		joined := wordBreaks.Replace(words.Key(name))
		if index := slices.IndexFunc(t.columns, func(column string) bool { return wordBreaks.Replace(words.Key(column)) == joined }); index >= 0 {
			return index
		}
	}
	return -1
}

var wordBreaks = strings.NewReplacer(" ", "", "_", "", "-", "")

// Titles returns the rows with text that stood above the header, each up to its
// last filled cell.
func (t *Reader) Titles() [][]string { return t.titles }

// BlankRows counts the skipped rows that had cells, all of them empty.
func (t *Reader) BlankRows() int { return t.blanks - t.aboveHeader }

// NoRows returns the error for a table that ends with its header.
func (t *Reader) NoRows() error {
	header := strings.Join(t.columns, ", ")
	// Names of columns hold neither markup nor sentences.
	if len(t.columns) == 1 || strings.ContainsAny(header, "{<!?") || strings.HasSuffix(header, ".") {
		return textfile.Errorf(t.name, 0, "this is not a table: it holds only %.60q; expected a header with rows below it", header)
	}
	return textfile.Errorf(t.name, 0, "the table has no rows below its header, %.60q", header)
}

// Next moves to the next row that is neither empty nor the header again. It
// returns false at the end of the table or at a fault, which Err then returns.
func (t *Reader) Next() bool {
	for t.err == nil {
		if len(t.ahead) > 0 {
			t.current, t.ahead = t.ahead[0], t.ahead[1:]
		} else if t.current, t.err = t.nextFilled(); t.err != nil {
			break
		}
		if t.repeatsAnnotation() {
			continue
		}
		t.err = t.fitRow()
		if t.misfit = t.err != nil; !t.misfit && !t.repeatsHeader() {
			if t.join(); t.onRow != nil {
				t.onRow(t.Row())
			}
			return true
		}
	}
	return false
}

// Row returns the current row: one cell per column, without padding or
// quotes. Next reuses the slice. Right after Open it is the header.
func (t *Reader) Row() []string { return t.current.cells }

// Cell returns a cell of the current row, or "" for column -1 and for a missing value.
func (t *Reader) Cell(column int) string {
	if column < 0 || IsMissing(t.Row()[column]) {
		return ""
	}
	return t.Row()[column]
}

// Line returns the line on which the current row starts, and before the first
// row that of the header.
func (t *Reader) Line() int { return t.current.line }

// Err returns the fault that stopped Next, if any.
func (t *Reader) Err() error {
	if errors.Is(t.err, io.EOF) {
		return nil
	}
	return t.err
}

// Resume lets Next go on after a fault that spoils only one row, and reports
// whether the fault was such.
func (t *Reader) Resume() bool {
	if !t.misfit && !errors.Is(t.err, errAfterQuote) && !errors.Is(t.err, textfile.ErrNotText) {
		return false
	}
	t.err, t.misfit = nil, false
	return true
}

// Errorf returns an error at a line and at the column with the given index.
// Line 0 is the whole column.
func (t *Reader) Errorf(line, column int, format string, args ...any) error {
	place := textfile.Place{File: t.name, Line: line, Column: column + 1}
	if column < len(t.columns) {
		place.ColumnName = t.columns[column]
	}
	return place.Errorf(format, args...)
}

func (t *Reader) nextFilled() (record, error) {
	for {
		cells, line, err := t.source()
		// Empty rows count too, or a file of nothing else would be read to its end.
		if t.rows++; err == nil && t.rows > MaxRows {
			return record{}, textfile.Errorf(t.name, line, "the table has more than the limit of %d rows", MaxRows)
		}
		if err != nil || slices.ContainsFunc(cells, isFilled) && !isFence(cells) {
			return record{cells, line, t.blanks}, err
		}
		if len(cells) > 1 || t.workbook != nil {
			t.blanks++
		}
	}
}

// fitRow gives the current row the header's width.
func (t *Reader) fitRow() error {
	cells, width := t.current.cells, len(t.columns)
	if len(cells) < width {
		// A workbook does not store the empty cells that end a row.
		if t.workbook == nil {
			return t.Errorf(t.Line(), len(cells), "the row ends after %d of the header's %d columns", len(cells), width)
		}
		cells = append(cells, make([]string, width-len(cells))...)
	}
	if extra := slices.IndexFunc(cells[width:], isFilled); extra >= 0 {
		return t.Errorf(t.Line(), width+extra, "%.40q stands beyond the header, which ends at column %d", cells[width+extra], width)
	}
	t.current.cells = cells[:width]
	return nil
}

func isFilled(cell string) bool { return cell != "" }

// isFence reports whether a row opens or closes a Markdown code block.
func isFence(cells []string) bool { return len(cells) == 1 && strings.HasPrefix(cells[0], "```") }

// unguard drops the apostrophe that keeps a spreadsheet from running a cell as
// a formula, and which the product's own CSV files carry.
func unguard(cell string) string {
	if len(cell) > 1 && cell[0] == '\'' && strings.ContainsAny(cell[1:2], "=+-@") {
		return cell[1:]
	}
	return cell
}
