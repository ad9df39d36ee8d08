package fusing

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"errors"
	"io"
	"math"
	"slices"
	"sort"
	"time"

	"credence/internal/evaluate"
	"credence/internal/fusion"
	"credence/internal/halt"
	"credence/internal/testbed"
)

const (
	// A stored row is its time and its score, as little-endian 64-bit numbers.
	rowBytes = 16
	// blockRows is how many of a source's rows are read at a time.
	blockRows = 1024
)

var errDamaged = errors.New("the trial's stored scores are damaged")

// detail is what a trial leaves: a JSON head, and a body of each source's rows and
// then the outlines. A page reads only the rows that it draws.
type detail struct {
	// Scored lacks the sources' rows, which Rows counts, and Span covers.
	evaluate.Scored
	Rows []int64          `json:"rows,omitempty"`
	Span testbed.Interval `json:"span"`
	// Outlines holds the offset in the body of each stored outline, by its replay's key.
	Outlines map[string]int64 `json:"outlines,omitempty"`
	// Settings are those of a detector, so that a page needs none.
	Settings fusion.Settings `json:"settings,omitzero"`
	// Untimed is set if the times stand for the rows of a table.
	Untimed bool `json:"untimed,omitempty"`

	body *io.SectionReader
	// written and outlined are the two halves of a body that was made here.
	written, outlined []byte
}

// store takes over a scenario's scores.
func (d *detail) store(scored evaluate.Scored) {
	d.Scored, d.Span, d.Outlines = scored, scored.Span(), map[string]int64{}
	d.Sources, d.Alerts, d.Rows = nil, nil, nil
	size := 0
	for _, source := range scored.Sources {
		d.Sources = append(d.Sources, fusion.SourceScores{Name: source.Name, Rating: source.Rating})
		d.Rows, size = append(d.Rows, int64(len(source.Times))), size+rowBytes*len(source.Times)
	}
	d.written = make([]byte, 0, size)
	for _, source := range scored.Sources {
		for row := range min(len(source.Times), len(source.Scores)) {
			d.written = binary.LittleEndian.AppendUint64(d.written, uint64(source.Times[row]))
			d.written = binary.LittleEndian.AppendUint64(d.written, math.Float64bits(source.Scores[row]))
		}
	}
	d.body = io.NewSectionReader(bytes.NewReader(d.written), 0, int64(len(d.written)))
}

// MarshalBinary implements experiment.Binary.
func (d *detail) MarshalBinary() ([]byte, error) {
	head, err := json.Marshal(d)
	return slices.Concat(head, d.written, d.outlined), err
}

// Open implements experiment.Binary. Earlier versions wrote only a head, with the
// rows in it, and a detector's one level down.
func (d *detail) Open(content *io.SectionReader) error {
	head := struct {
		*detail
		Nested *evaluate.Scored `json:"scores"`
	}{d, &d.Scored}
	decoder := json.NewDecoder(content)
	if err := decoder.Decode(&head); err != nil {
		return err
	}
	d.body = io.NewSectionReader(content, decoder.InputOffset(), content.Size()-decoder.InputOffset())
	if len(d.Rows) != len(d.Sources) {
		d.store(d.Scored)
	}
	return nil
}

// cursor reads one source's rows in order.
type cursor struct {
	// SourceScores holds the rows that were read and are still needed.
	fusion.SourceScores
	body *io.SectionReader
	// next and end count the body's rows.
	next, end int64
}

// seek moves to the latest row before a time, or else stays at the first.
func (c *cursor) seek(t int64) {
	var row [rowBytes]byte
	earlier := sort.Search(int(c.end-c.next), func(i int) bool {
		halt.Must(c.body.ReadAt(row[:], (c.next+int64(i))*rowBytes))
		return int64(binary.LittleEndian.Uint64(row[:])) >= t
	})
	c.next += int64(max(earlier-1, 0))
}

// readPast reads on until it holds a row of a later window than the one at start, and
// returns that window's start. With no rows left to read, it returns the end of time.
func (c *cursor) readPast(start int64, length time.Duration, block []byte) int64 {
	for c.next < c.end {
		if held := len(c.Times); held > 0 {
			if last := fusion.WindowStart(c.Times[held-1], length); last > start {
				return last
			}
		}
		count := int(min(c.end-c.next, blockRows))
		halt.Must(c.body.ReadAt(block[:count*rowBytes], c.next*rowBytes))
		times, scores := slices.Grow(c.Times, count), slices.Grow(c.Scores, count)
		for at := 0; at < count*rowBytes; at += rowBytes {
			times = append(times, int64(binary.LittleEndian.Uint64(block[at:])))
			scores = append(scores, math.Float64frombits(binary.LittleEndian.Uint64(block[at+8:])))
		}
		c.Times, c.Scores, c.next = times, scores, c.next+int64(count)
	}
	return math.MaxInt64
}

// forget drops the rows before a time, but for the latest of them.
func (c *cursor) forget(t int64) {
	earlier, _ := slices.BinarySearch(c.Times, t)
	gone := max(earlier-1, 0)
	c.Times, c.Scores = append(c.Times[:0], c.Times[gone:]...), append(c.Scores[:0], c.Scores[gone:]...)
}
