package monitor

import (
	"context"
	"math"
	"sync"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"

	"credence/internal/bayes/infer"
	"credence/internal/bayes/watch"
	"credence/internal/record"
	"credence/internal/refusal"
	"credence/internal/view"
)

const (
	// batchSignals bounds how long one sender holds the lock, and how far it runs ahead of the database.
	batchSignals = 1000
	latestShown  = 10
)

// Monitor keeps one graph current from signals. Taking a signal in only matches
// it to the rules; whatever costs more is done when someone looks.
type Monitor struct {
	all              *Monitors
	id               int64
	adviser, learner chore

	// These three are guarded by all.mu. An open monitor is tended.
	open  bool
	users int
	used  time.Time

	// editing lets one change of the setup run at a time, and storing one write of signals. They are taken in this order.
	editing, storing sync.Mutex

	// viewing makes the viewers who chose one episode share one snapshot.
	viewing   sync.Mutex
	snapshots *lru.Cache[string, snapshot]

	// mu guards the rest, and is only held briefly.
	mu sync.Mutex
	// setup changes under both editing and mu. It is nil until the monitor has loaded.
	setup *view.WatchSetup
	following
	// pending holds the latest signals, until they are stored. It only grows at its end, so a copy of the slice stays valid.
	pending  []watch.Signal
	received int
	// unsaved is set while the database refuses the signals.
	unsaved bool
	replay  view.Replay
	// stopReplay returns once the latest replay has ended.
	stopReplay func()
	// audience is the context of the background's jobs. It lasts while there are viewers, and until lookEnds.
	audience context.Context
	dismiss  context.CancelFunc
	viewers  int
	lookEnds time.Time
	// changed closes at the next change.
	changed chan struct{}
}

// following is what a run of signals has come to under one setup.
type following struct {
	tracker *watch.Tracker
	network *infer.Network
	latest  []view.Sighting
	// advice holds the episodes that were lately looked at, by their IDs.
	advice  *lru.Cache[string, *counsel]
	learned view.Learned
	// simulated is set once any of the signals is.
	simulated bool
}

func (f *following) observe(signals []watch.Signal) {
	for _, signal := range signals {
		f.latest = last(append(f.latest, view.Sighting{Signal: signal, Nodes: f.tracker.Observe(signal)}), latestShown)
	}
}

func (f *following) matched() int { return f.tracker.Seen - f.tracker.Unmatched }

func last[T any](items []T, n int) []T { return items[max(0, len(items)-n):] }

// touch tells the viewers of a change. The caller holds mu.
func (m *Monitor) touch() {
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

// Setup returns the graph and the settings in force.
func (m *Monitor) Setup() *view.WatchSetup {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.setup
}

// follow loads the monitor, or moves it on if the graph's item is of a later version.
func (m *Monitor) follow(ctx context.Context, item record.Item) error {
	current := func() bool { setup := m.Setup(); return setup != nil && setup.Graph.Version >= item.Version }
	if current() {
		return nil
	}
	m.editing.Lock()
	defer m.editing.Unlock()
	if current() {
		return nil
	}
	graph, err := m.all.graphs.Get(ctx, m.id, 0)
	switch {
	case err != nil:
		return err
	case m.Setup() == nil:
		return m.load(ctx, graph)
	}
	return m.reread(ctx, graph, m.setup.Settings)
}

// reread reads the kept signals against a new setup, while more arrive. The
// caller holds editing.
func (m *Monitor) reread(ctx context.Context, graph view.Graph, settings watch.Settings) error {
	// The change that calls for it may be stored already.
	ctx = context.WithoutCancel(ctx)
	next, active := &view.WatchSetup{Graph: graph, Settings: settings, Rules: rulesFormOf(settings.Rules)}, settings
	active.Rules = nil
	for i, fault := range watch.Faults(graph.Model, settings.Rules) {
		if next.Dormant = append(next.Dormant, fault != nil); fault == nil {
			active.Rules = append(active.Rules, settings.Rules[i])
		}
	}
	tracker, err := watch.NewTracker(graph.Model, active)
	fresh, received := following{tracker: tracker, advice: newViewCache[*counsel]()}, m.count()
	if err == nil {
		fresh.network, err = m.all.graphs.Network(ctx, graph)
	}
	if err != nil {
		return refusal.Wrap(err)
	}
	position, err := m.readStored(ctx, &fresh, max(0, received-view.MaxSignals), received)
	if err != nil {
		return err
	}
	// Senders wait only while those that came meanwhile are read.
	m.storing.Lock()
	defer m.storing.Unlock()
	if position, err = m.readStored(ctx, &fresh, position, math.MaxInt); err != nil {
		return err
	}
	m.update(func() {
		fresh.observe(last(m.pending, m.received-position))
		fresh.simulated = fresh.simulated || m.simulated
		m.setup, m.following = next, fresh
	})
	return nil
}

func (m *Monitor) count() int {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.received
}
