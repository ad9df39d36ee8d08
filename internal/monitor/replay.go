package monitor

import (
	"context"
	"fmt"
	"io"
	"iter"
	"math"
	"math/rand/v2"
	"slices"
	"time"

	"credence/internal/bayes/watch"
	"credence/internal/format/alertlog"
	"credence/internal/fusion"
	"credence/internal/pipelines/fusing"
	"credence/internal/record"
	"credence/internal/refusal"
)

// Recording is a run of signals to replay, sorted by time.
type Recording struct {
	Name      string
	Signals   []watch.Signal
	Notes     []string
	Simulated bool
}

// Progress is how far a replay has come.
type Progress struct {
	Name        string
	Notes       []string
	Sent, Total int
	Running     bool
}

type replay struct {
	Progress
	stop  context.CancelFunc
	ended chan struct{}
}

// ReadLog returns the recording of one sensor's alert log.
func ReadLog(ctx context.Context, name string, log io.Reader, sensor string, options alertlog.Options) (Recording, error) {
	recording := Recording{Name: name}
	var err error
	recording.Notes, err = eachSignal(ctx, name, log, sensor, options, func(signal watch.Signal) error {
		if len(recording.Signals) == alertlog.MaxAlerts {
			return fmt.Errorf("%s has more than the limit of %d alerts", name, alertlog.MaxAlerts)
		}
		recording.Signals = append(recording.Signals, signal)
		return nil
	})
	if err != nil {
		return Recording{}, err
	}
	slices.SortStableFunc(recording.Signals, func(a, b watch.Signal) int { return a.Time.Compare(b.Time) })
	return recording, nil
}

// Decisions returns a signal for each window that a detector decided was an
// attack.
func Decisions(run record.Run, detector string, windows iter.Seq2[fusing.Decided, error]) (Recording, error) {
	recording := Recording{Name: run.Name, Simulated: run.Simulated}
	for w, err := range windows {
		if err != nil {
			return recording, err
		}
		if w.Decision == fusion.Attack {
			signal := watch.Signal{Time: w.Start, Sensor: detector, Signature: string(w.Decision), Message: "Attack in " + w.Scenario, Score: w.Score}
			recording.Signals = append(recording.Signals, signal)
		}
	}
	slices.SortStableFunc(recording.Signals, func(a, b watch.Signal) int { return a.Time.Compare(b.Time) })
	return recording, nil
}

// A replay moves in steps, as neither an eye nor a slow browser follows more.
const replayStep = 250 * time.Millisecond

// AtOnce is the speed of a replay that never waits.
var AtOnce = math.Inf(1)

// Replay starts to feed a recording, speed times as fast as it happened.
func (m *Monitor) Replay(recording Recording, speed float64) (err error) {
	switch {
	case len(recording.Signals) == 0:
		return refusal.Errorf("%s holds no alerts", recording.Name)
	case !(speed > 0):
		return refusal.Errorf("the speed must be above 0")
	}
	m.all.mu.Lock()
	defer m.all.mu.Unlock()
	m.update(func() {
		if m.replay != nil && m.replay.Running {
			err = refusal.Errorf("%s is still being replayed; stop it first", m.replay.Name)
		} else if err = m.all.life.Err(); err == nil {
			ctx, stop := context.WithCancel(m.all.life)
			r := &replay{Progress{Name: recording.Name, Notes: recording.Notes, Total: len(recording.Signals), Running: true}, stop, make(chan struct{})}
			m.replay, m.simulated = r, m.simulated || recording.Simulated
			m.all.work.Go(func() { m.play(ctx, r, recording.Signals, speed) })
		}
	})
	return err
}

func (m *Monitor) play(ctx context.Context, r *replay, signals []watch.Signal, speed float64) {
	defer close(r.ended)
	defer m.update(func() { r.Running = false })
	defer r.stop()
	const longestWait = float64(100 * 365 * 24 * time.Hour)
	started, origin := time.Now(), signals[0].Time
	wait := func(signal watch.Signal) time.Duration {
		due := time.Duration(min(float64(signal.Time.Sub(origin))/speed, longestWait))
		return due.Truncate(replayStep) - time.Since(started)
	}
	for len(signals) > 0 && pause(ctx, wait(signals[0])) {
		due := 1
		for due < min(len(signals), batchSignals) && wait(signals[due]) <= 0 {
			due++
		}
		m.receive(signals[:due]...)
		m.update(func() { r.Sent += due })
		signals = signals[due:]
	}
}

// pause waits, and reports whether ctx is still alive.
func pause(ctx context.Context, length time.Duration) bool {
	select {
	case <-ctx.Done():
	case <-time.After(length):
	}
	return ctx.Err() == nil
}

// StopReplay returns once no replay feeds the graph.
func (m *Monitor) StopReplay() {
	m.mu.Lock()
	r := m.replay
	m.mu.Unlock()
	if r != nil {
		r.stop()
		<-r.ended
	}
}

const campaignLength = 30 * time.Second

// StartCampaign adds an expert's graph that lacks an edge, and replays a newly
// simulated campaign that uses it. It returns the graph's ID.
func (all *Monitors) StartCampaign(ctx context.Context) (int64, error) {
	seed := uint64(rand.Uint32())
	scenario := watch.Campaign(seed, true)
	item, err := all.library.Create(ctx, fmt.Sprintf("Simulated campaign (seed %d)", seed), "An expert's graph, from which one edge was left out", scenario.Expert)
	if err != nil {
		return 0, err
	}
	m, err := all.Of(ctx, item.ID)
	if err == nil {
		err = m.configure(ctx, func(settings *watch.Settings) error {
			*settings = scenario.Settings
			return nil
		})
	}
	if err != nil {
		return 0, err
	}
	signals := scenario.Signals
	speed := float64(signals[len(signals)-1].Time.Sub(signals[0].Time)) / float64(campaignLength)
	return item.ID, m.Replay(Recording{Name: "The simulated campaign", Signals: signals, Simulated: true}, speed)
}
