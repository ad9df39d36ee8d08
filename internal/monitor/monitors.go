// Package monitor keeps attack graphs current from live alerts.
package monitor

import (
	"context"
	"sync"

	"credence/internal/workbench"
)

// Monitors holds a Monitor for each graph that is watched.
type Monitors struct {
	library *workbench.Library
	// life ends at Close, and with it all of work.
	life context.Context
	end  context.CancelFunc
	work sync.WaitGroup

	mu      sync.Mutex
	byGraph map[int64]*Monitor
}

// NewMonitors returns the monitors of a library's graphs. Close them before its
// database.
func NewMonitors(library *workbench.Library) *Monitors {
	life, end := context.WithCancel(context.Background())
	return &Monitors{library: library, life: life, end: end, byGraph: map[int64]*Monitor{}}
}

// Close stops the work in the background, and stores what has been received.
func (all *Monitors) Close() {
	all.mu.Lock()
	all.end()
	all.mu.Unlock()
	all.work.Wait()
}

// Of returns the monitor of a graph, at its latest version.
func (all *Monitors) Of(ctx context.Context, id int64) (*Monitor, error) {
	m, err := all.open(ctx, id)
	if err != nil {
		return nil, err
	}
	return m, m.follow(ctx)
}

// StopReplay ends a graph's replay, if it has one.
func (all *Monitors) StopReplay(id int64) {
	all.mu.Lock()
	m := all.byGraph[id]
	all.mu.Unlock()
	if m != nil {
		m.StopReplay()
	}
}

func (all *Monitors) open(ctx context.Context, id int64) (*Monitor, error) {
	all.mu.Lock()
	defer all.mu.Unlock()
	if m := all.byGraph[id]; m != nil || all.life.Err() != nil {
		return m, all.life.Err()
	}
	m := &Monitor{all: all, id: id, changed: make(chan struct{}), adviser: newChore(), learner: newChore(), snapshots: newViewCache[*Snapshot]()}
	if err := m.load(ctx); err != nil {
		return nil, err
	}
	all.byGraph[id] = m
	all.work.Go(m.tend)
	all.work.Go(func() { m.adviser.serve(all.life, adviceRest, m.advise) })
	all.work.Go(func() { m.learner.serve(all.life, learningRest, m.learn) })
	return m, nil
}
