package monitor

import (
	"context"
	"slices"
	"sync"

	lru "github.com/hashicorp/golang-lru/v2"

	"credence/internal/bayes/infer"
	"credence/internal/bayes/watch"
	"credence/internal/refusal"
	"credence/internal/view"
)

const (
	// MaxSignals is how many of its latest signals a graph keeps.
	MaxSignals = 100_000
	// batchSignals bounds how long one sender holds the lock.
	batchSignals = 1000
	latestShown  = 10
)

// Monitor keeps one graph current from signals. Taking a signal in only matches
// it to the rules; whatever costs more is done when someone looks.
type Monitor struct {
	all              *Monitors
	id               int64
	adviser, learner chore

	// editing lets one change of the setup, or of what is stored, run at a time.
	editing sync.Mutex
	// stored counts the received signals that the database has been given.
	stored int

	// viewing makes the viewers who chose one episode share one snapshot.
	viewing   sync.Mutex
	snapshots *lru.Cache[string, *Snapshot]

	// mu guards the rest, and is only held briefly.
	mu sync.Mutex
	// setup changes under both editing and mu.
	setup *Setup
	following
	// signals only grows at its end, so a copy of the slice stays valid.
	signals  []watch.Signal
	received int
	// simulated is set once any of the signals is.
	simulated bool
	replay    *replay
	// unsaved is set while the database refuses the signals.
	unsaved bool
	// revision counts the changes, and changed closes at the next.
	revision int
	changed  chan struct{}
}

// Setup is what signals are read against. It never changes; a new one replaces it.
type Setup struct {
	Graph    view.Graph
	Settings watch.Settings
	// Dormant marks the rules that do not suit this version of the graph.
	Dormant []bool
	active  watch.Settings
	network *infer.Network
}

// Sighting is a signal, with the nodes that it spoke for.
type Sighting struct {
	watch.Signal
	Nodes []int
}

// following is what a run of signals has come to under one setup.
type following struct {
	tracker *watch.Tracker
	latest  []Sighting
	// advice holds the episodes that were lately looked at, by their IDs.
	advice  *lru.Cache[string, *counsel]
	learned Learned
}

func (f *following) observe(signals []watch.Signal) {
	for _, signal := range signals {
		f.latest = last(append(f.latest, Sighting{signal, f.tracker.Observe(signal)}), latestShown)
	}
}

func (f *following) matched() int { return f.tracker.Seen() - f.tracker.Unmatched() }

func last[T any](items []T, n int) []T { return items[max(0, len(items)-n):] }

// touch tells the viewers of a change. The caller holds mu.
func (m *Monitor) touch() {
	m.revision++
	close(m.changed)
	m.changed = make(chan struct{})
}

// update makes a change that viewers should see.
func (m *Monitor) update(change func()) {
	m.mu.Lock()
	defer m.mu.Unlock()
	change()
	m.touch()
}

func (m *Monitor) receive(signals ...watch.Signal) {
	for batch := range slices.Chunk(signals, batchSignals) {
		for i := range batch {
			batch[i].Shorten()
		}
		m.update(func() {
			m.observe(batch)
			m.signals, m.received = last(append(m.signals, batch...), MaxSignals), m.received+len(batch)
		})
	}
}

// Setup returns the graph and the settings in force.
func (m *Monitor) Setup() *Setup {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.setup
}

// follow moves on to the graph's latest version.
func (m *Monitor) follow(ctx context.Context) error {
	graph, err := m.all.library.Get(ctx, m.id, 0)
	if err != nil || graph.Version <= m.Setup().Graph.Version {
		return err
	}
	m.editing.Lock()
	defer m.editing.Unlock()
	if graph.Version <= m.setup.Graph.Version {
		return nil
	}
	return m.reread(ctx, graph, m.setup.Settings)
}

// reread reads the kept signals against a new setup, while more arrive. The
// caller holds editing.
func (m *Monitor) reread(ctx context.Context, graph view.Graph, settings watch.Settings) error {
	setup := &Setup{Graph: graph, Settings: settings, Dormant: make([]bool, len(settings.Rules)), active: settings}
	if settings.Validate(graph.Model) != nil {
		setup.active.Rules = nil
		for i, rule := range settings.Rules {
			if setup.Dormant[i] = suits(graph, rule) != nil; !setup.Dormant[i] {
				setup.active.Rules = append(setup.active.Rules, rule)
			}
		}
	}
	tracker, err := watch.NewTracker(graph.Model, setup.active)
	if err == nil {
		setup.network, err = m.all.library.Network(context.WithoutCancel(ctx), graph)
	}
	if err != nil {
		return refusal.Wrap(err)
	}
	m.mu.Lock()
	signals, received := m.signals, m.received
	m.mu.Unlock()
	fresh := following{tracker: tracker, advice: newViewCache[*counsel]()}
	fresh.observe(signals)
	m.update(func() {
		fresh.observe(last(m.signals, m.received-received))
		m.setup, m.following = setup, fresh
	})
	return nil
}

func suits(graph view.Graph, rules ...watch.Rule) error {
	settings := watch.DefaultSettings()
	settings.Rules = rules
	return settings.Validate(graph.Model)
}
