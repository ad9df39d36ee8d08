package tabular

import (
	"math"
	"slices"
)

// Row names a row of a Frame.
type Row int32

// Frame is a table that is held by column, at 4 or 8 bytes a cell. Its cells never change.
type Frame struct {
	Columns []Column
	Series  []Series
	Rows    []Row
}

// Series is one column of a frame. Each different parameter or text is held
// once, and has a code; a measured number is held as it is.
type Series struct {
	Profile
	// Cells is indexed by code.
	Cells []Cell
	// These end at the last row that needs them. Other rows have the code 0.
	codes   []uint32
	numbers []float64
}

// Constant returns a series with the same cell in every row.
func Constant(cell Cell) *Series { return &Series{Cells: []Cell{cell}} }

// Code is equal for rows that have the same parameter.
func (s *Series) Code(row Row) uint32 {
	if int(row) < len(s.codes) {
		return s.codes[row]
	}
	return 0
}

// At returns a row's cell.
func (s *Series) At(row Row) Cell {
	if int(row) < len(s.numbers) && !math.IsNaN(s.numbers[row]) {
		return Cell{number: s.numbers[row], isNumber: true}
	}
	return s.Cells[s.Code(row)]
}

// Distinct returns the different values of a parameter in some rows, sorted.
func (s *Series) Distinct(rows []Row) (cells []Cell) {
	seen := make([]bool, len(s.Cells))
	cells = make([]Cell, 0, min(len(rows), len(s.Cells)))
	for _, row := range rows {
		if code := s.Code(row); !seen[code] {
			seen[code], cells = true, append(cells, s.Cells[code])
		}
	}
	slices.SortFunc(cells, Cell.Compare)
	return cells
}

// Index returns the position of the named column, or -1.
func (f Frame) Index(name string) int { return Table{Columns: f.Columns}.Index(name) }

// Named returns a column, which is empty if the frame lacks it.
func (f Frame) Named(name string) *Series {
	if at := f.Index(name); at >= 0 {
		return &f.Series[at]
	}
	return Constant(Cell{})
}

// Cells returns a row's cells.
func (f Frame) Cells(row Row) []Cell {
	cells := make([]Cell, len(f.Series))
	for i := range cells {
		cells[i] = f.Series[i].At(row)
	}
	return cells
}

// FrameBuilder makes ever longer frames, which share their memory.
type FrameBuilder struct {
	columns []Column
	series  []Series
	codes   []map[Cell]uint32
	length  int
}

// NewFrameBuilder returns a builder without rows.
func NewFrameBuilder(columns []Column) *FrameBuilder {
	b := &FrameBuilder{columns: columns}
	for range columns {
		b.series, b.codes = append(b.series, *Constant(Cell{})), append(b.codes, map[Cell]uint32{})
	}
	return b
}

// Add appends a copy of a row.
func (b *FrameBuilder) Add(row []Cell) {
	for i, cell := range row {
		s := &b.series[i]
		switch s.Add(cell); {
		case cell.isNumber && !b.columns[i].Parameter:
			s.numbers = append(padded(s.numbers, b.length, math.NaN()), cell.number)
		case !cell.IsEmpty():
			s.codes = append(padded(s.codes, b.length, 0), b.code(i, cell))
		}
	}
	b.length++
}

func (b *FrameBuilder) code(column int, cell Cell) uint32 {
	s := &b.series[column]
	if last := len(s.codes) - 1; last >= 0 && s.Cells[s.codes[last]] == cell {
		return s.codes[last]
	}
	code, known := b.codes[column][cell]
	if !known {
		code, s.Cells = uint32(len(s.Cells)), append(s.Cells, cell)
		b.codes[column][cell] = code
	}
	return code
}

func padded[T any](values []T, length int, blank T) []T {
	for len(values) < length {
		values = append(values, blank)
	}
	return values
}

// Frame returns the rows so far. It may be read while more are added.
func (b *FrameBuilder) Frame() Frame {
	frame := Frame{Columns: b.columns, Series: slices.Clone(b.series), Rows: make([]Row, b.length)}
	for i := range frame.Rows {
		frame.Rows[i] = Row(i)
	}
	return frame
}

// Frame returns the table as a frame.
func (t Table) Frame() Frame {
	b := NewFrameBuilder(t.Columns)
	for _, row := range t.Rows {
		b.Add(row)
	}
	return b.Frame()
}
