// Package spool sorts more values than memory holds.
package spool

import (
	"bufio"
	"cmp"
	"encoding/gob"
	"io"
	"os"
	"slices"
)

// Sorter is a stable merge sort that keeps its full batches in a scratch file.
// T must survive encoding/gob.
type Sorter[T any] struct {
	Compare func(a, b T) int
	// Batch is how many values are sorted in memory at a time.
	Batch int
	// Scratch makes the file, once one is needed.
	Scratch func() (*os.File, error)
	// Held came after the values in the file.
	Held []T
	file *os.File
	// ends holds the offset at which each batch of the file ends.
	ends []int64
}

// Add takes one more value.
func (s *Sorter[T]) Add(value T) (err error) {
	if s.Held = append(s.Held, value); len(s.Held) < s.Batch {
		return nil
	}
	if s.file == nil {
		if s.file, err = s.Scratch(); err != nil {
			return err
		}
	}
	slices.SortStableFunc(s.Held, s.Compare)
	out := bufio.NewWriter(s.file)
	encoder := gob.NewEncoder(out)
	for i := range s.Held {
		err = cmp.Or(err, encoder.Encode(&s.Held[i]))
	}
	err = cmp.Or(err, out.Flush())
	end, seekErr := s.file.Seek(0, io.SeekCurrent)
	s.Held, s.ends = s.Held[:0], append(s.ends, end)
	return cmp.Or(err, seekErr)
}

// Len counts the values.
func (s *Sorter[T]) Len() int { return len(s.ends)*s.Batch + len(s.Held) }

// Discard removes the file.
func (s *Sorter[T]) Discard() {
	if s.file != nil {
		_, _ = s.file.Close(), os.Remove(s.file.Name())
	}
}

// cursor is at the next value of a batch. The last batch is in memory, and has no decoder.
type cursor[T any] struct {
	value       T
	batch, left int
	decoder     *gob.Decoder
}

// Each passes on the values in order, for as long as take returns true.
func (s *Sorter[T]) Each(take func(T) bool) (err error) {
	slices.SortStableFunc(s.Held, s.Compare)
	// queue has the least last.
	var queue []*cursor[T]
	advance := func(c *cursor[T]) {
		switch c.value = *new(T); {
		case c.left == 0:
			return
		case c.decoder == nil:
			c.value = s.Held[len(s.Held)-c.left]
		default:
			err = cmp.Or(err, c.decoder.Decode(&c.value))
		}
		c.left--
		place, _ := slices.BinarySearchFunc(queue, c, func(a, b *cursor[T]) int { return cmp.Or(s.Compare(b.value, a.value), b.batch-a.batch) })
		queue = slices.Insert(queue, place, c)
	}
	var start int64
	for batch, end := range s.ends {
		advance(&cursor[T]{batch: batch, left: s.Batch, decoder: gob.NewDecoder(io.NewSectionReader(s.file, start, end-start))})
		start = end
	}
	advance(&cursor[T]{batch: len(s.ends), left: len(s.Held)})
	for err == nil && len(queue) > 0 && take(queue[len(queue)-1].value) {
		least := queue[len(queue)-1]
		queue = queue[:len(queue)-1]
		advance(least)
	}
	return err
}
