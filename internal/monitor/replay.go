package monitor

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"math"
	"math/rand/v2"
	"time"

	"credence/internal/bayes/watch"
	"credence/internal/halt"
	"credence/internal/refusal"
	"credence/internal/view"
)

// A replay moves in steps, as neither an eye nor a slow browser follows more.
const replayStep = 250 * time.Millisecond

// AtOnce is the speed of a replay that never waits.
var AtOnce = math.Inf(1)

// Replay starts to feed a recording, speed times as fast as it happened, and discards it afterwards.
func (m *Monitor) Replay(recording Recording, speed float64) (err error) {
	m.all.mu.Lock()
	defer m.all.mu.Unlock()
	m.mu.Lock()
	defer m.mu.Unlock()
	switch err = m.all.life.Err(); {
	case recording.Len() == 0:
		err = refusal.Errorf("%s holds no alerts", recording.Name)
	case !(speed > 0):
		err = refusal.Errorf("the speed must be above 0")
	case m.replay.Running:
		err = refusal.Errorf("%s is still being replayed; stop it first", m.replay.Name)
	}
	if err != nil {
		recording.Discard()
		return err
	}
	ctx, cancel := context.WithCancel(m.all.life)
	ended := make(chan struct{})
	m.replay = view.Replay{Name: recording.Name, Notes: recording.Notes, Total: recording.Len(), Running: true}
	m.stopReplay, m.simulated = func() { cancel(); <-ended }, m.simulated || recording.Simulated
	m.touch()
	m.all.work.Go(func() {
		defer close(ended)
		defer cancel()
		m.play(ctx, &recording, speed)
	})
	return nil
}

func (m *Monitor) play(ctx context.Context, recording *Recording, speed float64) {
	defer m.update(func() { m.replay.Running = false })
	defer recording.Discard()
	const longestWait = float64(100 * 365 * 24 * time.Hour)
	var started, origin time.Time
	err := recording.Each(func(signal watch.Signal) bool {
		if started.IsZero() {
			started, origin = time.Now(), signal.Time
		}
		due := time.Duration(min(float64(signal.Time.Sub(origin))/speed, longestWait))
		if wait := due.Truncate(replayStep) - time.Since(started); ctx.Err() != nil || wait > 0 && !halt.Pause(ctx, wait) {
			return false
		}
		m.receive(signal)
		m.update(func() { m.replay.Sent++ })
		return true
	})
	if err := cmp.Or(err, m.store()); err != nil {
		slog.Error("a replay failed", "graph", m.id, "error", err)
	}
}

// StopReplay returns once no replay feeds the graph.
func (m *Monitor) StopReplay() {
	m.mu.Lock()
	stop := m.stopReplay
	m.mu.Unlock()
	if stop != nil {
		stop()
	}
}

const campaignLength = 30 * time.Second

// StartCampaign adds an expert's graph that lacks an edge, and replays a newly
// simulated campaign that uses it. It returns the graph's ID.
func (all *Monitors) StartCampaign(ctx context.Context) (int64, error) {
	seed := uint64(rand.Uint32())
	scenario := watch.Campaign(seed, true)
	name := fmt.Sprintf("Simulated campaign (seed %d)", seed)
	item, err := all.graphs.Create(ctx, name, "An expert's graph, from which one edge was left out", scenario.Expert)
	if err != nil {
		return 0, err
	}
	signals := scenario.Signals
	speed := float64(signals[len(signals)-1].Time.Sub(signals[0].Time)) / float64(campaignLength)
	return item.ID, all.With(ctx, item.ID, func(m *Monitor) error {
		if err := m.configure(ctx, func(settings *watch.Settings) error { *settings = scenario.Settings; return nil }); err != nil {
			return err
		}
		recording := m.newRecording("The simulated campaign", signals...)
		recording.Simulated = true
		return m.Replay(recording, speed)
	})
}
