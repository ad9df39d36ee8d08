package monitor

import (
	"context"
	"encoding/json"
	"errors"
	"log/slog"
	"time"

	"credence/internal/bayes/watch"
	"credence/internal/db"
	"credence/internal/record"
	"credence/internal/refusal"
)

// storePause is how long signals gather before they are written together, and so
// the most that a crash loses.
const storePause = 500 * time.Millisecond

type storedBatch struct {
	Signals   []watch.Signal `json:"signals"`
	Simulated bool           `json:"simulated,omitempty"`
}

func (m *Monitor) load(ctx context.Context) error {
	library, settings := m.all.library, watch.DefaultSettings()
	graph, err := library.Get(ctx, m.id, 0)
	if err != nil {
		return err
	}
	encoded, err := library.DB.WatchSettings(ctx, m.id)
	if err == nil {
		err = json.Unmarshal(encoded, &settings)
	}
	if err != nil && !errors.Is(err, refusal.ErrNotFound) {
		return err
	}
	rows, err := library.DB.SignalBatches(ctx, m.id)
	if err != nil {
		return err
	}
	for _, row := range rows {
		var batch storedBatch
		if err := json.Unmarshal(row.Signals, &batch); err != nil {
			return err
		}
		m.signals, m.simulated = last(append(m.signals, batch.Signals...), MaxSignals), batch.Simulated
		m.received, m.stored = row.Position, row.Position
	}
	return m.reread(ctx, graph, settings)
}

// tend stores the signals, and notices new versions of the graph.
func (m *Monitor) tend() {
	life := m.all.life
	for alive := true; alive; {
		alive = pause(life, storePause)
		if err := m.store(context.WithoutCancel(life)); err != nil {
			slog.Error("alerts could not be stored", "graph", m.id, "error", err)
		}
		// A graph in the bin may come back.
		err := m.follow(life)
		if err != nil && life.Err() == nil && !errors.Is(err, refusal.ErrNotFound) && !errors.As(err, new(record.BinnedError)) {
			slog.Error("a watched graph could not be read", "graph", m.id, "error", err)
		}
	}
}

func (m *Monitor) store(ctx context.Context) error {
	m.editing.Lock()
	defer m.editing.Unlock()
	m.mu.Lock()
	batch, position := storedBatch{last(m.signals, m.received-m.stored), m.simulated}, m.received
	m.mu.Unlock()
	if position == m.stored {
		return nil
	}
	encoded, err := json.Marshal(batch)
	if err == nil {
		err = m.all.library.DB.AddSignalBatch(ctx, m.id, db.SignalBatch{Position: position, Signals: encoded}, MaxSignals)
	}
	if err == nil {
		m.stored = position
	}
	m.update(func() { m.unsaved = err != nil })
	return err
}

// Clear stops any replay, and forgets every signal. The rules stay.
func (m *Monitor) Clear(ctx context.Context) error {
	m.StopReplay()
	m.editing.Lock()
	defer m.editing.Unlock()
	if err := m.all.library.DB.ClearSignals(ctx, m.id); err != nil {
		return err
	}
	m.update(func() {
		m.signals, m.received, m.stored, m.simulated, m.unsaved, m.replay = nil, 0, 0, false, false, nil
	})
	return m.reread(ctx, m.setup.Graph, m.setup.Settings)
}
