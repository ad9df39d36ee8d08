// Package monitor keeps attack graphs current from live alerts.
package monitor

import (
	"context"
	"log/slog"
	"sync"
	"time"

	"credence/internal/blob"
	"credence/internal/db"
	"credence/internal/halt"
	"credence/internal/record"
	"credence/internal/refusal"
	"credence/internal/view"
	"credence/internal/workbench"
)

const (
	// tendPause is the longest that signals wait to be stored, and a new version to be noticed.
	tendPause = 500 * time.Millisecond
	idleLife  = 5 * time.Minute
)

// Monitors opens a graph's Monitor on demand, and closes it when it is idle.
type Monitors struct {
	db     *db.DB
	blobs  *blob.Store
	graphs *workbench.Library
	// life ends at Close, and with it all of work.
	life context.Context
	end  context.CancelFunc
	work sync.WaitGroup

	// mu is taken before a Monitor's, and never held while one loads.
	mu      sync.Mutex
	byGraph map[int64]*Monitor
}

// New returns the monitors of a library's graphs. Close them before the database.
func New(database *db.DB, blobs *blob.Store, graphs *workbench.Library) *Monitors {
	life, end := context.WithCancel(context.Background())
	return &Monitors{db: database, blobs: blobs, graphs: graphs, life: life, end: end, byGraph: map[int64]*Monitor{}}
}

// Close stops the work in the background, and stores what has been received.
func (all *Monitors) Close() {
	all.mu.Lock()
	all.end()
	all.mu.Unlock()
	all.work.Wait()
}

// With keeps a graph's monitor open, at the latest version, while use runs.
func (all *Monitors) With(ctx context.Context, id int64, use func(*Monitor) error) error {
	item, err := all.db.Item(ctx, record.GraphShelf, id)
	if err != nil {
		return err
	}
	return all.hold(id, func(m *Monitor) error {
		if err := m.follow(ctx, item); err != nil {
			return err
		}
		return use(m)
	})
}

// StopReplay ends the replay of a graph that has gone to the bin. Its monitor then closes.
func (all *Monitors) StopReplay(id int64) {
	_ = all.hold(id, func(m *Monitor) error { m.StopReplay(); return nil }) // It fails only after Close.
}

func (all *Monitors) hold(id int64, use func(*Monitor) error) error {
	all.mu.Lock()
	if err := all.life.Err(); err != nil {
		all.mu.Unlock()
		return err
	}
	m := all.byGraph[id]
	if m == nil {
		m = &Monitor{all: all, id: id, changed: make(chan struct{}), adviser: make(chore, 1), learner: make(chore, 1), snapshots: newViewCache[snapshot]()}
		all.byGraph[id] = m
	}
	if m.users++; !m.open {
		m.open = true
		all.work.Go(m.tend)
	}
	all.mu.Unlock()
	defer func() {
		all.mu.Lock()
		defer all.mu.Unlock()
		m.users, m.used = m.users-1, time.Now()
	}()
	return use(m)
}

// tend runs while a monitor is open. It stores the signals, and notices what becomes of the graph.
func (m *Monitor) tend() {
	life, end := context.WithCancel(m.all.life)
	defer end()
	m.all.work.Go(func() { m.serve(life, m.adviser, adviceRest, m.advise) })
	m.all.work.Go(func() { m.serve(life, m.learner, learningRest, m.learn) })
	for {
		alive := halt.Pause(life, tendPause)
		if err := m.store(); err != nil {
			slog.Error("alerts could not be stored", "graph", m.id, "error", err)
		}
		item, err := m.all.db.Item(life, record.GraphShelf, m.id)
		gone := refusal.CodeOf(err) == refusal.Gone || refusal.CodeOf(err) == refusal.NotFound
		if gone {
			m.StopReplay()
		}
		if !alive || m.closeIfIdle(gone) {
			return
		}
		if err == nil && m.Setup() != nil {
			err = m.follow(life, item)
		}
		if err != nil && !gone && life.Err() == nil {
			slog.Error("a watched graph could not be read", "graph", m.id, "error", err)
		}
	}
}

// closeIfIdle also ends the background's jobs if nobody looks, and reports whether the monitor has closed.
func (m *Monitor) closeIfIdle(gone bool) bool {
	m.all.mu.Lock()
	defer m.all.mu.Unlock()
	m.mu.Lock()
	defer m.mu.Unlock()
	busy := m.replay.Running || len(m.pending) > 0 || time.Since(m.used) < idleLife
	m.open = m.users > 0 || busy && !gone
	if m.audience != nil && m.viewers == 0 && (!m.open || time.Now().After(m.lookEnds)) {
		m.dismiss()
		m.audience = nil
		m.touch()
	}
	// Episodes that rest on more signals than are kept could not be read again, so they stay in memory.
	if !m.open && (gone || m.tracker == nil || m.tracker.Seen <= view.MaxSignals) {
		delete(m.all.byGraph, m.id)
	}
	return !m.open
}
