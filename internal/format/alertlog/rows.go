package alertlog

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode"

	"credence/internal/format/table"
	"credence/internal/format/textfile"
	"credence/internal/refusal"
	"credence/internal/words"
)

// layout says where a table's rows keep their fields.
type layout struct {
	columns []column
	inUTC   bool
}

func (r *Reader) layoutOf(header []string) layout {
	l := layout{columns: r.names.find(header)}
	slices.SortStableFunc(l.columns, func(a, b column) int { return int(a.rank) - int(b.rank) })
	for _, role := range r.named {
		l.columns = slices.DeleteFunc(l.columns, func(c column) bool {
			return c.rank > 0 && (c.field == fieldRaw || slices.Contains(role.fields, c.field))
		})
	}
	when := l.index(fieldTime)
	l.inUTC = when >= 0 && strings.HasSuffix(nameKey(header[when]), "utc")
	isZeek, hasSource := when >= 0 && header[when] == "ts", l.index(fieldSource) >= 0
	// Other columns stand in for an empty cell, unless they may mean something else.
	l.columns = slices.DeleteFunc(l.columns, func(c column) bool {
		return c.field == fieldTime && c.index != when || c.field == fieldNote && !isZeek || c.field == fieldVagueSource && hasSource
	})
	return l
}

// index returns the best column of the first of the fields that has one, or -1.
func (l layout) index(fields ...field) int {
	for _, field := range fields {
		if i := slices.IndexFunc(l.columns, func(c column) bool { return c.field == field }); i >= 0 {
			return l.columns[i].index
		}
	}
	return -1
}

func (l layout) time() int { return l.index(fieldTime, fieldSeconds, fieldDate, fieldRaw) }

// sureSignature leaves out names, such as "message", that any table may have.
func (l layout) sureSignature() int {
	return l.index(fieldEVEName, fieldName, fieldNote, fieldSID, fieldID, fieldRaw)
}

func (l layout) signature() int {
	if sure := l.sureSignature(); sure >= 0 {
		return sure
	}
	return l.index(fieldText)
}

// lacking says what keeps a header from being that of a log.
func (r *Reader) lacking(header []string) error {
	for _, role := range r.named {
		key := nameKey(*role.column)
		if !slices.ContainsFunc(header, func(name string) bool { return nameKey(name) == key }) {
			return ColumnError(fmt.Sprintf("the table has no column %.60q; name one of %s for the %s", *role.column, listNames(header), role.name))
		}
	}
	var roles []string
	l := r.layoutOf(header)
	if l.time() < 0 {
		roles = append(roles, "time")
	}
	if l.signature() < 0 {
		roles = append(roles, "signature")
	}
	if roles == nil {
		return nil
	}
	return errUnnamed("column", header, roles...)
}

func (l layout) noteUnnamed(header []string) string {
	var roles, unused []string
	if l.index(fieldHost, fieldVagueHost, fieldDestination, fieldDestinationAndPort, fieldTarget, fieldRaw) < 0 {
		roles = append(roles, "host")
	}
	if l.index(fieldSensor, fieldRaw) < 0 {
		roles = append(roles, "sensor")
	}
	for i, name := range header {
		if !slices.ContainsFunc(l.columns, func(c column) bool { return c.index == i }) {
			unused = append(unused, name)
		}
	}
	if roles == nil || unused == nil {
		return ""
	}
	return errUnnamed("column", unused, roles...).Error() + ", with --column or under Columns."
}

// ColumnError says that a column, or a field of JSON records, must be named in Columns.
type ColumnError string

func (e ColumnError) Error() string { return string(e) }

func errUnnamed(kind string, names []string, roles ...string) ColumnError {
	return ColumnError(fmt.Sprintf(`no %s is known to hold each alert's %s; if it is among %s, name it, as in "%s=NAME"`,
		kind, strings.Join(roles, " or "), listNames(names), strings.Join(roles, `=NAME" and "`)))
}

func listNames(names []string) string {
	quoted := make([]string, len(names))
	for i, name := range names {
		quoted[i] = fmt.Sprintf("%.40q", name)
	}
	return words.ListSome(quoted, 40)
}

// startTable reports whether a line is the header of a table of alerts.
func (r *Reader) startTable(line string) bool {
	// This spares a wide table of numbers the search for names in each row.
	if !strings.ContainsFunc(line, unicode.IsLetter) {
		return false
	}
	r.table = table.Below(r.name, r.lines, line, func(cells []string) bool { return r.lacking(cells) == nil })
	if r.table != nil {
		// The lines above were titles.
		r.tally = tally{}
	}
	return r.table != nil
}

func (r *Reader) startWorkbook(ctx context.Context, file io.Reader) (err error) {
	if r.table, err = table.Open(ctx, r.name, file); err != nil {
		return refusal.Append(err, "; if it is a zip archive of logs, unpack it first")
	}
	if r.lacking(r.table.Columns()) != nil {
		rows, _ := firstRows(r.table)
		return r.refuseColumns(r.table.Columns(), rows)
	}
	return r.startRows()
}

// rowReader turns a table's rows into alerts.
type rowReader struct {
	*Reader
	layout
}

func (r *Reader) startRows() error {
	rows := rowReader{Reader: r, layout: r.layoutOf(r.table.Columns())}
	r.unnamed = rows.noteUnnamed(r.table.Columns())
	for i, c := range rows.columns {
		if c.field == fieldTime || c.field == fieldDate {
			rows.columns[i].spell = r.table.DateSpeller(c.index)
		}
	}
	r.step = func() error {
		_, err := rows.next()
		return err
	}
	if r.options.Columns.Signature != "" {
		return nil
	}
	return rows.refuseSamples()
}

// refuseSamples reads ahead if the first row could be a sample with a node called "signature".
func (t *rowReader) refuseSamples() error {
	var head [][]string
	for len(head) < headLines && t.err == nil {
		row, err := t.next()
		if errors.Is(err, io.EOF) {
			break
		}
		if err != nil || row == nil || head == nil && !t.couldBeSample(row) {
			return err
		}
		head = append(head, slices.Clone(row))
	}
	if head != nil && !t.holdAlerts(head) {
		t.format = ""
		return otherTable{textfile.Errorf(t.name, 0, "%w", errSamples)}
	}
	return nil
}

// next reads a row, and returns its cells unless it is left out for its shape.
func (t *rowReader) next() ([]string, error) {
	if !t.table.Next() {
		err := t.table.Err()
		if fault, ok := errors.AsType[*textfile.Error](err); ok && t.table.Resume() {
			t.skip(fault.Line, fault.Err)
			return nil, nil
		}
		return nil, cmp.Or(err, io.EOF)
	}
	row := t.table.Row()
	c := record{inUTC: t.inUTC}
	for _, column := range t.columns {
		cell := row[column.index]
		if column.spell != nil {
			cell = column.spell(cell)
		}
		c.set(column.meaning, cell)
	}
	t.place = t.table.Line()
	t.skip(t.place, t.addRecord(&c, formatTable, nil))
	return row, nil
}
