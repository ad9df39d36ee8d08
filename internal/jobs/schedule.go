package jobs

import (
	"cmp"
	"time"

	"credence/internal/db"
	"credence/internal/record"
	"credence/internal/tabular"
)

// A slot is kept fed with about this much work, and at most this many trials:
// quick trials never wait for the dispatcher, and a new run never waits long.
const (
	workPerSlot   = 20 * time.Millisecond
	trialsPerSlot = 64
)

// activeRun is an unfinished run, as the dispatcher sees it.
type activeRun struct {
	record.Run
	// made are the columns that its trials give. They differ from those stored if an earlier version began the run.
	made     []tabular.Column
	waiting  []db.PendingTrial
	inFlight map[int]flight
	// typical is the recent time of a trial, or 0 before the first result.
	typical  time.Duration
	lastTurn int
	// previewed is the trial whose previews viewers see.
	previewed db.TrialKey
}

// flight is a trial that is in the stream or with a worker.
type flight struct {
	db.PendingTrial
	// sequence is its place in the stream.
	sequence uint64
}

// load returns how many slots the run's trials in flight fill.
func (r *activeRun) load() float64 {
	share := 1.0
	if r.typical > 0 {
		share = min(1, max(1.0/trialsPerSlot, float64(r.typical)/float64(workPerSlot)))
	}
	return share * float64(len(r.inFlight))
}

// observe rises at once to a slow trial and falls gradually, so that a run of
// mixed trials does not flood the stream with slow ones.
func (r *activeRun) observe(took time.Duration) {
	r.typical = max(took, (7*r.typical+took)/8, 1)
}

func (r *activeRun) runsAlone(attempt int) bool { return r.Exclusive || attempt >= maxAttempts }

// schedule decides which trials run next. Runs share the slots evenly.
type schedule struct {
	runs  map[int64]*activeRun
	turns int
	// alone is the last trial that was started to run by itself.
	alone db.TrialKey
}

// next puts in flight as many trials as fit the slots, and returns them with
// their new attempt counted.
func (s *schedule) next(slots int) []db.PendingTrial {
	var started []db.PendingTrial
	for !s.isInFlight(s.alone) {
		var neediest *activeRun
		total := 0.0
		for _, run := range s.runs {
			total += run.load()
			if len(run.waiting) > 0 && run.Status != record.Paused && (neediest == nil || run.precedes(neediest)) {
				neediest = run
			}
		}
		if neediest == nil || total >= float64(slots) {
			break
		}
		trial := neediest.waiting[0]
		trial.Attempts++
		if neediest.runsAlone(trial.Attempts) {
			if total > 0 {
				break
			}
			s.alone = trial.TrialKey
		}
		s.turns++
		neediest.waiting, neediest.lastTurn = neediest.waiting[1:], s.turns
		neediest.inFlight[trial.Number] = flight{PendingTrial: trial}
		started = append(started, trial)
	}
	return started
}

func (r *activeRun) precedes(other *activeRun) bool {
	return cmp.Or(cmp.Compare(r.load(), other.load()), cmp.Compare(r.lastTurn, other.lastTurn), cmp.Compare(r.ID, other.ID)) < 0
}

func (s *schedule) isInFlight(key db.TrialKey) bool {
	run, active := s.runs[key.Experiment]
	if !active {
		return false
	}
	_, flying := run.inFlight[key.Number]
	return flying
}

// putBack returns a trial from flight to the end of its run's queue.
func (s *schedule) putBack(trial db.PendingTrial) {
	run := s.runs[trial.Experiment]
	delete(run.inFlight, trial.Number)
	run.waiting = append(run.waiting, trial)
}
