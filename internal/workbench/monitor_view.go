package workbench

import (
	"context"
	"fmt"
	"slices"
	"time"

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
)

// Snapshot is a watched graph at one moment. Viewers share it: never change it.
type Snapshot struct {
	*Setup
	Revision int
	// Changed closes when the snapshot is out of date.
	Changed <-chan struct{}
	taken   time.Time

	Received, Unmatched int
	Simulated, Unsaved  bool
	// Latest comes newest first.
	Latest   []Sighting
	Replay   Progress
	Readings []watch.Reading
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

// Learned is what the episodes so far say of the graph's edges.
type Learned struct {
	outcome
	Episodes  int
	Proposals []watch.Proposal
}

// Snapshot returns the present state, and has the slower parts brought up to date.
func (m *Monitor) Snapshot(ctx context.Context) (*Snapshot, error) {
	m.viewing.Lock()
	defer m.viewing.Unlock()
	m.mu.Lock()
	if s := m.snapshot; s != nil && s.Setup == m.setup && (s.Revision == m.revision || time.Since(s.taken) < snapshotLife) {
		m.mu.Unlock()
		return s, nil
	}
	s := &Snapshot{
		Setup: m.setup, Revision: m.revision, Changed: m.changed,
		Received: m.received, Unmatched: m.tracker.Unmatched(), Simulated: m.simulated, Unsaved: m.unsaved,
		Latest: slices.Clone(m.latest), Readings: m.tracker.Readings(), Advice: m.advice, Learned: m.learned,
	}
	if m.replay != nil {
		s.Replay = m.replay.Progress
	}
	evidence, matched := m.tracker.Evidence(), m.matched()
	m.mu.Unlock()

	slices.Reverse(s.Latest)
	if !s.Advice.covers(matched) {
		m.adviser.ask()
	}
	if !s.Learned.covers(matched) {
		m.learner.ask()
	}
	if s.Posterior, s.Fault = s.network.Posteriors(ctx, evidence); ctx.Err() != nil {
		return nil, ctx.Err()
	}
	if s.Fault == nil {
		s.Paths = risk.Paths(s.Graph.Model, s.Posterior, evidence, pathsShown)
	}
	s.taken, m.snapshot = time.Now(), s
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

func (m *Monitor) advise(ctx context.Context) {
	m.mu.Lock()
	setup, evidence, advice := m.setup, m.tracker.Evidence(), Advice{outcome: outcome{Ready: true, matched: m.matched()}}
	current := m.advice.covers(advice.matched)
	m.mu.Unlock()
	if current {
		return
	}
	posterior, err := setup.network.Posteriors(ctx, evidence)
	if err == nil {
		advice.Isolation, advice.Helps, err = risk.BestIsolation(ctx, setup.network, evidence, posterior)
	}
	if advice.Fault = err; advice.Helps {
		advice.Share = min(1, advice.Isolation.Removed/risk.Total(setup.Graph.Model, posterior))
	}
	m.update(func() {
		if m.setup == setup {
			m.advice = advice
		}
	})
}

func (m *Monitor) learn(ctx context.Context) {
	m.mu.Lock()
	setup, episodes, learned := m.setup, m.tracker.Episodes(), Learned{outcome: outcome{Ready: true, matched: m.matched()}}
	current := m.learned.covers(learned.matched)
	m.mu.Unlock()
	if current {
		return
	}
	// One seed, so that the same episodes always give the same proposals.
	const seed = 1
	learned.Episodes = episodes.Count()
	learned.Proposals, learned.Fault = watch.Propose(ctx, setup.Graph.Model, episodes, setup.active, seed)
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
