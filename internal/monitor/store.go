package monitor

import (
	"context"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"credence/internal/bayes/watch"
	"credence/internal/db"
	"credence/internal/view"
)

type storedBatch struct {
	Signals   []watch.Signal `json:"signals"`
	Simulated bool           `json:"simulated,omitzero"`
}

// readStored observes the stored signals after a position, until it is at end or there are no more, and returns where it is.
func (m *Monitor) readStored(ctx context.Context, f *following, position, end int) (int, error) {
	for position < end {
		rows, err := m.all.db.SignalBatches(ctx, m.id, position)
		if err != nil || len(rows) == 0 {
			return position, err
		}
		for _, row := range rows {
			var batch storedBatch
			if err := json.Unmarshal(row.Signals, &batch); err != nil {
				return position, err
			}
			f.observe(last(batch.Signals, row.Position-position))
			position, f.simulated = row.Position, batch.Simulated
		}
	}
	return position, nil
}

// receive takes in up to batchSignals. They count at once, and are safe once store has returned.
func (m *Monitor) receive(signals ...watch.Signal) {
	for i := range signals {
		signals[i].Shorten()
	}
	var due bool
	m.update(func() {
		m.observe(signals)
		m.pending, m.received = last(append(m.pending, signals...), view.MaxSignals), m.received+len(signals)
		due = len(m.pending) >= batchSignals && !m.unsaved
	})
	if due {
		_ = m.store() // They stay pending, so the next call fails too or stores them.
	}
}

// store returns once all that has been received is in the database. Callers who wait for one write share the next.
func (m *Monitor) store() error {
	wanted := m.count()
	m.storing.Lock()
	defer m.storing.Unlock()
	m.mu.Lock()
	batch, position, unsaved := storedBatch{m.pending, m.simulated}, m.received, m.unsaved
	m.mu.Unlock()
	if len(batch.Signals) == 0 || !unsaved && position-len(batch.Signals) >= wanted {
		return nil
	}
	encoded, err := json.Marshal(batch, jsontext.AllowInvalidUTF8(true))
	if err == nil {
		err = m.all.db.AddSignalBatch(context.Background(), m.id, db.SignalBatch{Position: position, Signals: encoded}, view.MaxSignals)
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	if err == nil {
		m.pending = slices.Clone(last(m.pending, m.received-position))
	}
	if m.unsaved = err != nil; m.unsaved != unsaved {
		m.touch()
	}
	return err
}

// Clear stops any replay, and forgets every signal. The rules stay.
func (m *Monitor) Clear(ctx context.Context) error {
	m.StopReplay()
	m.editing.Lock()
	defer m.editing.Unlock()
	m.storing.Lock()
	err := m.all.db.ClearSignals(ctx, m.id)
	if err == nil {
		m.update(func() {
			if m.pending, m.received, m.simulated, m.unsaved = nil, 0, false, false; !m.replay.Running {
				m.replay = view.Replay{}
			}
		})
	}
	m.storing.Unlock()
	if err != nil {
		return err
	}
	return m.reread(ctx, m.setup.Graph, m.setup.Settings)
}
