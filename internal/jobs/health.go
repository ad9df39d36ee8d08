package jobs

import (
	"log/slog"
	"sync/atomic"

	"credence/internal/db"
)

// Health is how the runner has fared since it started.
type Health struct {
	// Finished counts the trials stored, of which Failed ended in an error.
	Finished, Failed int64
	// Waiting trials have not been handed out, those of paused runs included.
	Waiting int64
	// Stalled means that results cannot be stored just now.
	Stalled bool
	// NoWorker means that nothing is there to run trials.
	NoWorker bool
}

// health is written by the dispatcher and the local worker, and read by anyone.
type health struct {
	finished, failed, waiting atomic.Int64
	// storeFails is about the database; heldBlobs wait for room on the disk.
	storeFails atomic.Bool
	heldBlobs  atomic.Int64
	noWorker   atomic.Bool
}

// Health returns the runner's counts.
func (r *Runner) Health() Health {
	h := &r.dispatcher.health
	return Health{
		Finished: h.finished.Load(), Failed: h.failed.Load(), Waiting: h.waiting.Load(),
		Stalled: h.storeFails.Load() || h.heldBlobs.Load() > 0, NoWorker: h.noWorker.Load(),
	}
}

func (h *health) count(trial db.FinishedTrial) {
	h.finished.Add(1)
	if trial.Failed {
		h.failed.Add(1)
	}
}

// noteRound records how a round of storing and dispatching ended. Only a change
// is logged, as the log may share the full disk.
func (d *dispatcher) noteRound(slots int, err error) {
	waiting := 0
	for _, run := range d.runs {
		waiting += len(run.waiting)
	}
	d.health.waiting.Store(int64(waiting))
	if none := slots == 0; d.health.noWorker.Swap(none) != none {
		d.announceAll()
	}
	if fails := err != nil; d.health.storeFails.Swap(fails) == fails {
		return
	}
	if err != nil {
		slog.Error("cannot store progress; trying again every second", "error", err)
	} else {
		slog.Info("progress is stored again")
	}
	d.announceAll()
}

func (d *dispatcher) announceAll() {
	for id := range d.runs {
		d.changes.announce(id)
	}
}

// holdBlob counts a large outcome that starts or stops waiting for room.
func (r *Runner) holdBlob(change int64) {
	r.dispatcher.health.heldBlobs.Add(change)
	r.dispatcher.send(r.lifetime, r.dispatcher.announceAll)
}
