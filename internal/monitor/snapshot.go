package monitor

import (
	"context"
	"slices"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"

	"credence/internal/bayes"
	"credence/internal/bayes/infer"
	"credence/internal/bayes/risk"
	"credence/internal/bayes/watch"
	"credence/internal/halt"
	"credence/internal/refusal"
	"credence/internal/view"
)

const (
	// A snapshot is shared for snapshotLife, however fast signals come.
	snapshotLife = 20 * time.Millisecond
	adviceRest   = 100 * time.Millisecond
	learningRest = time.Second
	// Jobs go on for lookLife after a look, as a program may poll, and for a reconnection after a viewer has left.
	lookLife     = time.Minute
	reconnection = 2 * time.Second
	pathsShown   = 2
	// viewsKept is how many episodes may be looked at without one displacing another's results.
	viewsKept = 32
)

func newViewCache[V any]() *lru.Cache[string, V] {
	// Only a size below 1 is refused.
	cache, _ := lru.New[string, V](viewsKept)
	return cache
}

// snapshot is what viewers were last given, and when.
type snapshot struct {
	*view.Watch
	taken time.Time
}

func covers(o view.Outcome, matched int) bool { return o.Ready && o.Matched == matched }

// counsel is an episode's evidence as it was last shown, and the advice given so far.
type counsel struct {
	evidence []infer.Evidence
	alerts   int
	given    view.Advice
}

// Attend keeps the background's jobs going for a viewer who stays, until leave is called.
func (m *Monitor) Attend() (leave func()) {
	m.update(func() { m.viewers++ })
	return func() { m.update(func() { m.viewers, m.lookEnds = m.viewers-1, time.Now().Add(reconnection) }) }
}

// Snapshot returns the present state, and has the slower parts brought up to date.
// It shows the episode with that ID, or else the gravest that is open.
func (m *Monitor) Snapshot(ctx context.Context, episode string) (*view.Watch, error) {
	m.viewing.Lock()
	defer m.viewing.Unlock()
	m.mu.Lock()
	if m.lookEnds = time.Now().Add(lookLife); m.audience == nil {
		m.audience, m.dismiss = context.WithCancel(m.all.life)
	}
	setup, network := m.setup, m.network
	if s, ok := m.snapshots.Get(episode); ok && s.WatchSetup == setup && (s.Changed == m.changed || time.Since(s.taken) < snapshotLife) {
		m.mu.Unlock()
		return s.Watch, nil
	}
	s := &view.Watch{
		WatchSetup: setup, Changed: m.changed, Replay: m.replay,
		Received: m.received, Unmatched: m.tracker.Unmatched, Simulated: m.simulated, Unsaved: m.unsaved,
		Latest: slices.Clone(m.latest), Asked: episode, View: m.tracker.View(episode), Learned: m.learned,
	}
	c, ok := m.advice.Get(s.Shown.ID)
	if !ok {
		c = &counsel{}
		m.advice.Add(s.Shown.ID, c)
	}
	c.evidence, c.alerts, s.Advice = s.Evidence, s.Shown.Alerts, c.given
	matched := m.matched()
	m.mu.Unlock()

	slices.Reverse(s.Latest)
	if !covers(s.Advice.Outcome, s.Shown.Alerts) {
		m.adviser.ask()
	}
	if !covers(s.Learned.Outcome, matched) {
		m.learner.ask()
	}
	if s.Posterior, s.Fault = network.Posteriors(ctx, s.Evidence); ctx.Err() != nil {
		return nil, ctx.Err()
	}
	if s.Fault == nil {
		s.Paths = risk.Paths(network, s.Posterior, s.Evidence, pathsShown)
	}
	m.snapshots.Add(episode, snapshot{s, time.Now()})
	return s, nil
}

// chore is a job in the background. Requests that come while it is busy count as one.
type chore chan struct{}

func (c chore) ask() {
	select {
	case c <- struct{}{}:
	default:
	}
}

// serve rests between jobs, so that they take at most a quarter of a processor.
func (m *Monitor) serve(life context.Context, c chore, rest time.Duration, job func(context.Context)) {
	for {
		select {
		case <-life.Done():
			return
		case <-c:
		}
		m.mu.Lock()
		ctx, started := m.audience, time.Now()
		m.mu.Unlock()
		if ctx != nil {
			job(ctx)
			halt.Pause(ctx, max(rest, 3*time.Since(started)))
		}
	}
}

// advise serves the episode that was last looked at, of those whose advice is out
// of date. The viewers of others ask again when they hear of it.
func (m *Monitor) advise(ctx context.Context) {
	m.mu.Lock()
	outdated := slices.DeleteFunc(m.advice.Values(), func(c *counsel) bool { return covers(c.given.Outcome, c.alerts) })
	if len(outdated) == 0 {
		m.mu.Unlock()
		return
	}
	c := outdated[len(outdated)-1]
	model, network, evidence, advice := m.setup.Graph.Model, m.network, c.evidence, view.Advice{Outcome: view.Outcome{Ready: true, Matched: c.alerts}}
	m.mu.Unlock()
	posterior, err := network.Posteriors(ctx, evidence)
	if err == nil {
		advice.Isolation, advice.Helps, err = risk.BestIsolation(ctx, network, evidence, posterior)
	}
	if advice.Fault = err; advice.Helps {
		advice.Share = min(1, advice.Isolation.Removed/risk.Total(model, posterior))
	}
	if ctx.Err() == nil {
		m.update(func() { c.given = advice })
	}
}

func (m *Monitor) learn(ctx context.Context) {
	m.mu.Lock()
	setup, history, learned := m.setup, m.tracker.History(), view.Learned{Outcome: view.Outcome{Ready: true, Matched: m.matched()}}
	current := covers(m.learned.Outcome, learned.Matched)
	m.mu.Unlock()
	if current {
		return
	}
	// One seed, so that the same episodes always give the same proposals.
	const seed = 1
	learned.Episodes, learned.Routine = history.Count(), history.Routine
	learned.Proposals, learned.Fault = watch.Propose(ctx, history, seed)
	m.update(func() {
		if m.setup == setup && ctx.Err() == nil {
			m.learned = learned
		}
	})
}

// Accept makes a new version of the graph by the proposal with that Key.
func (m *Monitor) Accept(ctx context.Context, key string) error {
	m.mu.Lock()
	if !m.learned.Ready { // The monitor may have closed since it made the proposal.
		m.mu.Unlock()
		m.learn(ctx)
		m.mu.Lock()
	}
	graph, proposals, simulated := m.setup.Graph, m.learned.Proposals, m.simulated
	m.mu.Unlock()
	at := slices.IndexFunc(proposals, func(p watch.Proposal) bool { return p.Key() == key })
	if at < 0 {
		return refusal.Errorf("that change is no longer proposed")
	}
	item, err := m.all.graphs.Revise(ctx, graph, func(model *bayes.Model) (string, error) {
		model.Simulated = model.Simulated || simulated
		return proposals[at].Apply(model)
	})
	if err != nil {
		return err
	}
	return m.follow(ctx, item)
}
