package tabular

import (
	"bufio"
	"cmp"
	"encoding/json"
	"errors"
	"io"
	"os"
	"slices"

	"credence/internal/tempdir"
)

// cellsPerBatch bounds what a sort holds in memory, to about 16 MiB.
const cellsPerBatch = 1 << 19

// sorter is a stable merge sort that keeps its batches of rows in a file.
type sorter struct {
	compare func(a, b []Cell) int
	file    *os.File
	size    int64
	// heads holds the next row of each batch, in order.
	heads []head
}

type head struct {
	row   []Cell
	start int64
	rest  *json.Decoder
}

func sortOnDisk(rows Rows, compare func(a, b []Cell) int, batchSize int, yield func([]Cell, error) bool) error {
	folder, remove, err := tempdir.New(os.TempDir(), "credence-sort-")
	if err != nil {
		return err
	}
	defer remove()
	s := sorter{compare: compare}
	if s.file, err = os.CreateTemp(folder, ""); err != nil {
		return err
	}
	defer s.file.Close()
	var batch [][]Cell
	for row, err := range rows {
		if batch = append(batch, row); err == nil && len(batch) == batchSize {
			err, batch = s.add(batch), batch[:0]
		}
		if err != nil {
			return err
		}
	}
	for err = s.add(batch); err == nil && len(s.heads) > 0 && yield(s.heads[0].row, nil); {
		least := s.heads[0]
		s.heads = slices.Delete(s.heads, 0, 1)
		err = s.advance(least.start, least.rest)
	}
	return err
}

func (s *sorter) add(batch [][]Cell) error {
	slices.SortStableFunc(batch, s.compare)
	out := bufio.NewWriter(s.file)
	lines := json.NewEncoder(out)
	for _, row := range batch {
		_ = lines.Encode(row) // Flush gives the error
	}
	start, err := s.size, out.Flush()
	if err == nil {
		s.size, err = s.file.Seek(0, io.SeekCurrent)
	}
	if err != nil {
		return err
	}
	return s.advance(start, json.NewDecoder(bufio.NewReader(io.NewSectionReader(s.file, start, s.size-start))))
}

// advance puts a batch's next row, if it has one, among the heads.
func (s *sorter) advance(start int64, rest *json.Decoder) error {
	next := head{start: start, rest: rest}
	if err := rest.Decode(&next.row); errors.Is(err, io.EOF) {
		return nil
	} else if err != nil {
		return err
	}
	at, _ := slices.BinarySearchFunc(s.heads, next, func(a, b head) int { return cmp.Or(s.compare(a.row, b.row), cmp.Compare(a.start, b.start)) })
	s.heads = slices.Insert(s.heads, at, next)
	return nil
}
