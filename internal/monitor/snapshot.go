package monitor

import (
	"context"
	"fmt"
	"slices"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"

	"credence/internal/bayes"
	"credence/internal/bayes/infer"
	"credence/internal/bayes/risk"
	"credence/internal/bayes/watch"
	"credence/internal/refusal"
)

const (
	// A snapshot is shared for snapshotLife, however fast signals come.
	snapshotLife = 20 * time.Millisecond
	adviceRest   = 100 * time.Millisecond
	learningRest = time.Second
	pathsShown   = 2
	// viewsKept is how many episodes may be looked at without one displacing another's results.
	viewsKept = 32
)

func newViewCache[V any]() *lru.Cache[string, V] {
	// Only a size below 1 is refused.
	cache, _ := lru.New[string, V](viewsKept)
	return cache
}

// Snapshot is a watched graph at one moment, with one episode as its evidence. Viewers share it: never change it.
type Snapshot struct {
	*Setup
	Revision int
	// Changed closes when the snapshot is out of date.
	Changed <-chan struct{}
	taken   time.Time

	Received, Unmatched int
	Simulated, Unsaved  bool
	// Latest comes newest first.
	Latest []Sighting
	Replay Progress
	// Asked is the ID of the episode that the viewer chose, if any.
	Asked string
	watch.View
	// Fault says why there is no Posterior.
	Fault     error
	Posterior infer.Posterior
	Paths     []risk.Path
	// Advice and Learned come from the background, and may lag behind the rest.
	Advice  Advice
	Learned Learned
}

// outcome is what every job in the background reports.
type outcome struct {
	Ready bool
	Fault error
	// matched is the number of matching signals that it rests on.
	matched int
}

func (o outcome) covers(matched int) bool { return o.Ready && o.matched == matched }

// Advice is the isolation that removes most risk, if one Helps.
type Advice struct {
	outcome
	Helps     bool
	Isolation risk.Effect
	// Share is the part of all risk that it removes.
	Share float64
}

// counsel is an episode's evidence as it was last shown, and the advice given so far.
type counsel struct {
	evidence []infer.Evidence
	alerts   int
	given    Advice
}

// Learned is what the episodes so far say of the graph's edges.
type Learned struct {
	outcome
	// Episodes were learned from, and Routine ones left out.
	Episodes, Routine int
	Proposals         []watch.Proposal
}

// Snapshot returns the present state, and has the slower parts brought up to date.
// It shows the episode with that ID, or else the gravest that is open.
func (m *Monitor) Snapshot(ctx context.Context, episode string) (*Snapshot, error) {
	m.viewing.Lock()
	defer m.viewing.Unlock()
	m.mu.Lock()
	if s, ok := m.snapshots.Get(episode); ok && s.Setup == m.setup && (s.Revision == m.revision || time.Since(s.taken) < snapshotLife) {
		m.mu.Unlock()
		return s, nil
	}
	s := &Snapshot{
		Setup: m.setup, Revision: m.revision, Changed: m.changed,
		Received: m.received, Unmatched: m.tracker.Unmatched(), Simulated: m.simulated, Unsaved: m.unsaved,
		Latest: slices.Clone(m.latest), Asked: episode, View: m.tracker.View(episode), Learned: m.learned,
	}
	if m.replay != nil {
		s.Replay = m.replay.Progress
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
	if !s.Advice.covers(s.Shown.Alerts) {
		m.adviser.ask()
	}
	if !s.Learned.covers(matched) {
		m.learner.ask()
	}
	if s.Posterior, s.Fault = s.network.Posteriors(ctx, s.Evidence); ctx.Err() != nil {
		return nil, ctx.Err()
	}
	if s.Fault == nil {
		s.Paths = risk.Paths(s.Graph.Model, s.Posterior, s.Evidence, pathsShown)
	}
	s.taken = time.Now()
	m.snapshots.Add(episode, s)
	return s, nil
}

// chore is a job in the background. Requests that come while it is busy count as one.
type chore chan struct{}

func newChore() chore { return make(chore, 1) }

func (c chore) ask() {
	select {
	case c <- struct{}{}:
	default:
	}
}

// serve rests between jobs, so that they take at most a quarter of a processor.
func (c chore) serve(ctx context.Context, rest time.Duration, job func(context.Context)) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-c:
			started := time.Now()
			job(ctx)
			pause(ctx, max(rest, 3*time.Since(started)))
		}
	}
}

// advise serves the episode that was last looked at, of those whose advice is out
// of date. The viewers of others ask again when they hear of it.
func (m *Monitor) advise(ctx context.Context) {
	m.mu.Lock()
	outdated := slices.DeleteFunc(m.advice.Values(), func(c *counsel) bool { return c.given.covers(c.alerts) })
	if len(outdated) == 0 {
		m.mu.Unlock()
		return
	}
	c := outdated[len(outdated)-1]
	setup, evidence, advice := m.setup, c.evidence, Advice{outcome: outcome{Ready: true, matched: c.alerts}}
	m.mu.Unlock()
	posterior, err := setup.network.Posteriors(ctx, evidence)
	if err == nil {
		advice.Isolation, advice.Helps, err = risk.BestIsolation(ctx, setup.network, evidence, posterior)
	}
	if advice.Fault = err; advice.Helps {
		advice.Share = min(1, advice.Isolation.Removed/risk.Total(setup.Graph.Model, posterior))
	}
	m.update(func() { c.given = advice })
}

func (m *Monitor) learn(ctx context.Context) {
	m.mu.Lock()
	setup, history, learned := m.setup, m.tracker.History(), Learned{outcome: outcome{Ready: true, matched: m.matched()}}
	current := m.learned.covers(learned.matched)
	m.mu.Unlock()
	if current {
		return
	}
	// One seed, so that the same episodes always give the same proposals.
	const seed = 1
	learned.Episodes, learned.Routine = history.Count(), history.Routine
	learned.Proposals, learned.Fault = watch.Propose(ctx, setup.Graph.Model, history, setup.active, seed)
	m.update(func() {
		if m.setup == setup {
			m.learned = learned
		}
	})
}

// ProposalKey identifies a proposal, whatever its support has come to.
func ProposalKey(p watch.Proposal) string { return fmt.Sprintf("%t-%x-%x", p.Add, p.From, p.To) }

// Accept makes a new version of the graph by the proposal with that ProposalKey.
func (m *Monitor) Accept(ctx context.Context, key string) error {
	m.mu.Lock()
	graph, proposals, simulated := m.setup.Graph, m.learned.Proposals, m.simulated
	m.mu.Unlock()
	at := slices.IndexFunc(proposals, func(p watch.Proposal) bool { return ProposalKey(p) == key })
	if at < 0 {
		return refusal.Errorf("that change is no longer proposed")
	}
	_, err := m.all.library.Revise(ctx, graph, func(model *bayes.Model) (string, error) {
		model.Simulated = model.Simulated || simulated
		return proposals[at].Apply(model)
	})
	if err != nil {
		return err
	}
	return m.follow(ctx)
}
