package monitor

import (
	"bufio"
	"cmp"
	"context"
	"encoding/gob"
	"io"
	"os"
	"slices"

	"credence/internal/bayes/watch"
	"credence/internal/format/alertlog"
	"credence/internal/refusal"
)

// runSignals is how many signals are sorted in memory at a time.
const runSignals = 10_000

// Recording is signals to be taken in the order of their times, and among equals in that of their
// coming. A long one is sorted by merging runs from a scratch file.
type Recording struct {
	Name      string
	Notes     []string
	Simulated bool
	// Signals came after those in the file.
	Signals []watch.Signal
	file    *os.File
	// ends holds the offset at which each run of the file ends.
	ends []int64
}

// Record reads a whole log, for Replay.
func (m *Monitor) Record(ctx context.Context, log Log) (r Recording, err error) {
	r.Name = log.Name
	r.Notes, err = log.each(ctx, func(signal watch.Signal) error {
		if r.count() == alertlog.MaxAlerts {
			return refusal.Errorf("%s has more than the limit of %d alerts", log.Name, alertlog.MaxAlerts)
		}
		return m.add(&r, signal)
	})
	if err != nil {
		r.Discard()
	}
	return r, err
}

func (m *Monitor) add(r *Recording, signal watch.Signal) (err error) {
	signal.Shorten()
	if r.Signals = append(r.Signals, signal); len(r.Signals) < runSignals {
		return nil
	}
	if r.file == nil {
		if r.file, err = m.all.blobs.Scratch(); err != nil {
			return err
		}
	}
	r.sort()
	run := bufio.NewWriter(r.file)
	encoder := gob.NewEncoder(run)
	for i := range r.Signals {
		err = cmp.Or(err, encoder.Encode(&r.Signals[i]))
	}
	err = cmp.Or(err, run.Flush())
	end, seekErr := r.file.Seek(0, io.SeekCurrent)
	r.Signals, r.ends = r.Signals[:0], append(r.ends, end)
	return cmp.Or(err, seekErr)
}

func (r *Recording) sort() {
	slices.SortStableFunc(r.Signals, func(a, b watch.Signal) int { return a.Time.Compare(b.Time) })
}

func (r *Recording) count() int { return len(r.ends)*runSignals + len(r.Signals) }

// Discard frees the file of a recording that is not replayed.
func (r *Recording) Discard() {
	if r.file != nil {
		_, _ = r.file.Close(), os.Remove(r.file.Name()) // What is left goes at the next start.
	}
}

// cursor is at the next signal of a run. The last run is in memory, and has no decoder.
type cursor struct {
	signal    watch.Signal
	run, left int
	decoder   *gob.Decoder
}

// each passes on the signals in order, for as long as take returns true.
func (r *Recording) each(take func(watch.Signal) bool) (err error) {
	r.sort()
	// queue has the earliest last.
	var queue []*cursor
	advance := func(c *cursor) {
		switch c.signal = (watch.Signal{}); {
		case c.left == 0:
			return
		case c.decoder == nil:
			c.signal = r.Signals[len(r.Signals)-c.left]
		default:
			err = cmp.Or(err, c.decoder.Decode(&c.signal))
		}
		c.left--
		place, _ := slices.BinarySearchFunc(queue, c, func(a, b *cursor) int { return cmp.Or(b.signal.Time.Compare(a.signal.Time), b.run-a.run) })
		queue = slices.Insert(queue, place, c)
	}
	var start int64
	for run, end := range r.ends {
		advance(&cursor{run: run, left: runSignals, decoder: gob.NewDecoder(io.NewSectionReader(r.file, start, end-start))})
		start = end
	}
	advance(&cursor{run: len(r.ends), left: len(r.Signals)})
	for err == nil && len(queue) > 0 && take(queue[len(queue)-1].signal) {
		earliest := queue[len(queue)-1]
		queue = queue[:len(queue)-1]
		advance(earliest)
	}
	return err
}
