package monitor

import (
	"context"
	"iter"

	"credence/internal/bayes/watch"
	"credence/internal/format/alertlog"
	"credence/internal/fusion"
	"credence/internal/pipelines/fusing"
	"credence/internal/record"
	"credence/internal/refusal"
	"credence/internal/spool"
)

// runSignals is how many signals are sorted in memory at a time.
const runSignals = 10_000

// Recording is signals to be taken in the order of their times, and among equals in that of their
// coming. One that is not replayed must be discarded.
type Recording struct {
	Name      string
	Notes     []string
	Simulated bool
	spool.Sorter[watch.Signal]
}

func (m *Monitor) newRecording(name string, signals ...watch.Signal) Recording {
	byTime := func(a, b watch.Signal) int { return a.Time.Compare(b.Time) }
	return Recording{Name: name, Sorter: spool.Sorter[watch.Signal]{Compare: byTime, Batch: runSignals, Scratch: m.all.blobs.Scratch, Held: signals}}
}

// Record reads a whole log, for Replay.
func (m *Monitor) Record(ctx context.Context, log Log) (r Recording, err error) {
	r = m.newRecording(log.Name)
	r.Notes, err = log.each(ctx, func(signal watch.Signal) error {
		if r.Len() == alertlog.MaxAlerts {
			return refusal.Errorf("%s has more than the limit of %d alerts", log.Name, alertlog.MaxAlerts)
		}
		signal.Shorten()
		return r.Add(signal)
	})
	if err != nil {
		r.Discard()
	}
	return r, err
}

// RecordDecisions has a signal for each window that a detector decided was an attack.
func (m *Monitor) RecordDecisions(run record.Run, detector string, windows iter.Seq2[fusing.Decided, error]) (Recording, error) {
	r := m.newRecording(run.Name)
	r.Simulated = run.Simulated
	for w, err := range windows {
		if err == nil && w.Decision == fusion.Attack {
			err = r.Add(watch.Signal{Time: w.Start, Sensor: detector, Signature: string(w.Decision), Message: "Attack in " + w.Scenario, Score: w.Score})
		}
		if err != nil {
			r.Discard()
			return r, err
		}
	}
	return r, nil
}
