package jobs

import (
	"log/slog"
	"maps"
	"slices"
)

// Health is how the runner has fared since it started.
type Health struct {
	// Finished counts the trials stored, of which Failed ended in an error.
	Finished, Failed int
	// Waiting trials have not been handed out, those of paused runs included.
	Waiting int
	// Stalled means that results cannot be stored just now.
	Stalled bool
	// NoWorker means that nothing is there to run trials.
	NoWorker bool
	// Lacking names, by a run's ID, a method that it waits for and no worker has.
	Lacking map[int64]string
}

// Health returns the runner's counts.
func (r *Runner) Health() Health { return *r.dispatcher.health.Load() }

// noteRound records how a round of storing and dispatching ended. Only a change
// is logged, as the log may share the full disk.
func (d *dispatcher) noteRound(pools []pool, err error) {
	if err != nil && !d.storeFails {
		slog.Error("cannot store progress; trying again every second", "error", err)
	} else if err == nil && d.storeFails {
		slog.Info("progress is stored again")
	}
	d.storeFails = err != nil
	now := Health{Finished: d.finished, Failed: d.failed, Stalled: d.storeFails || d.heldBlobs > 0, NoWorker: len(pools) == 0}
	now.Lacking = map[int64]string{}
	for id, run := range d.runs {
		for need, trials := range run.waiting {
			if now.Waiting += len(trials); need > now.Lacking[id] && !slices.ContainsFunc(pools, func(p pool) bool { return p.runs(need) }) {
				now.Lacking[id] = need
			}
		}
	}
	if before := d.health.Swap(&now); before.Stalled != now.Stalled || before.NoWorker != now.NoWorker || !maps.Equal(before.Lacking, now.Lacking) {
		for id := range d.runs {
			d.announce(id)
		}
	}
}

// holdBlob counts a large outcome that starts or stops waiting for room.
func (r *Runner) holdBlob(change int) {
	r.dispatcher.send(r.lifetime, func() { r.dispatcher.heldBlobs += change })
}
