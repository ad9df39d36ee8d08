package tabular

import (
	"cmp"
	"context"
	"iter"
	"os"
	"slices"

	"credence/internal/spool"
	"credence/internal/tempdir"
)

// Rows are read one at a time. An error is the last thing that they yield.
type Rows = iter.Seq2[[]Cell, error]

// Stream is a table that is never in memory whole. Each call of Rows reads it anew.
type Stream struct {
	Columns []Column
	Rows    func(context.Context) Rows
}

// StreamOf returns a stream with a row for each struct. It ends when its context does.
func StreamOf[T any](values func(context.Context) iter.Seq2[T, error]) Stream {
	layout := LayoutOf[T]()
	return Stream{Columns: layout.Columns, Rows: func(ctx context.Context) Rows {
		return func(yield func([]Cell, error) bool) {
			for value, err := range values(ctx) {
				err = cmp.Or(err, ctx.Err())
				if !yield(layout.Append(make([]Cell, 0, len(layout.Columns)), value), err) || err != nil {
					return
				}
			}
		}
	}}
}

// Stream returns the table as a stream.
func (t Table) Stream() Stream {
	return Stream{Columns: t.Columns, Rows: func(context.Context) Rows {
		return func(yield func([]Cell, error) bool) {
			for _, row := range t.Rows {
				if !yield(row, nil) {
					return
				}
			}
		}
	}}
}

// Select returns the selected rows. To be sorted, they pass through a temporary file.
func (s Stream) Select(selection Selection) Stream {
	return Stream{Columns: s.Columns, Rows: func(ctx context.Context) Rows {
		kept := func(yield func([]Cell, error) bool) {
			for row, err := range s.Rows(ctx) {
				if (err != nil || selection.keeps(row)) && !yield(row, err) {
					return
				}
			}
		}
		if !selection.Sorted {
			return kept
		}
		return func(yield func([]Cell, error) bool) {
			if err := sortOnDisk(kept, selection.compare, cellsPerBatch/len(s.Columns)+1, yield); err != nil {
				yield(nil, err)
			}
		}
	}}
}

// cellsPerBatch bounds what a sort holds in memory, to about 16 MiB.
const cellsPerBatch = 1 << 19

func sortOnDisk(rows Rows, compare func(a, b []Cell) int, batch int, yield func([]Cell, error) bool) error {
	folder, remove, err := tempdir.New(os.TempDir(), "credence-sort-")
	if err != nil {
		return err
	}
	defer remove()
	sorter := spool.Sorter[[]Cell]{Compare: compare, Batch: batch, Scratch: func() (*os.File, error) { return os.CreateTemp(folder, "") }}
	defer sorter.Discard()
	for row, err := range rows {
		if err == nil {
			err = sorter.Add(row)
		}
		if err != nil {
			return err
		}
	}
	return sorter.Each(func(row []Cell) bool { return yield(row, nil) })
}

// Selection filters and sorts rows. It names columns by position.
type Selection struct {
	Filters []Filter
	// Sorted asks for a stable order of the column By, with empty cells last.
	Sorted, Descending bool
	By                 int
}

// Filter keeps the rows whose cell in the column reads as Value.
type Filter struct {
	Column int
	Value  string
}

func (s Selection) keeps(row []Cell) bool {
	return !slices.ContainsFunc(s.Filters, func(f Filter) bool { return row[f.Column].String() != f.Value })
}

func (s Selection) compare(a, b []Cell) int {
	x, y := a[s.By], b[s.By]
	switch {
	case x.IsEmpty() && !y.IsEmpty():
		return 1
	case y.IsEmpty() && !x.IsEmpty():
		return -1
	case s.Descending:
		return y.Compare(x)
	}
	return x.Compare(y)
}

// Select returns the selected rows.
func (t Table) Select(selection Selection) Table {
	rows := slices.DeleteFunc(slices.Clone(t.Rows), func(row []Cell) bool { return !selection.keeps(row) })
	if selection.Sorted {
		slices.SortStableFunc(rows, selection.compare)
	}
	return Table{Columns: t.Columns, Rows: rows}
}
