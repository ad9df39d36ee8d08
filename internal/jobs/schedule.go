package jobs

import (
	"cmp"
	"slices"
	"time"

	"credence/internal/db"
	"credence/internal/experiment"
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
	made []tabular.Column
	// waiting holds its trials by the method that they need, which is "" for most.
	waiting  map[string][]db.PendingTrial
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
	queue    string
}

// pool is the workers of one queue, with the methods that they have.
type pool struct {
	queue string
	slots int
	has   []string
}

func (p pool) runs(need string) bool { return need == "" || slices.Contains(p.has, need) }

// nextFor returns the need of the run's earliest trial that a pool can run.
func (r *activeRun) nextFor(p pool) (need string, found bool) {
	for other, trials := range r.waiting {
		if p.runs(other) && (!found || trials[0].Number < r.waiting[need][0].Number) {
			need, found = other, true
		}
	}
	return need, found && r.Status != record.Paused
}

// load returns how many slots the run's trials in flight fill.
func (r *activeRun) load() float64 { return r.share() * float64(len(r.inFlight)) }

func (r *activeRun) share() float64 {
	if r.typical == 0 {
		return 1
	}
	return min(1, max(1.0/trialsPerSlot, float64(r.typical)/float64(workPerSlot)))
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

// next puts in flight as many trials as fit a pool's slots, and returns them with
// their new attempt counted.
func (s *schedule) next(p pool) (started []db.PendingTrial) {
	filled, flying := 0.0, 0
	for _, run := range s.runs {
		for _, trial := range run.inFlight {
			if flying++; trial.queue == p.queue {
				filled += run.share()
			}
		}
	}
	for !s.isInFlight(s.alone) && filled < float64(p.slots) {
		var neediest *activeRun
		for _, run := range s.runs {
			if _, found := run.nextFor(p); found && (neediest == nil || run.precedes(neediest)) {
				neediest = run
			}
		}
		if neediest == nil {
			break
		}
		need, _ := neediest.nextFor(p)
		trial := neediest.waiting[need][0]
		trial.Attempts++
		if neediest.runsAlone(trial.Attempts) {
			if flying+len(started) > 0 {
				break
			}
			s.alone = trial.TrialKey
		}
		if neediest.waiting[need] = neediest.waiting[need][1:]; len(neediest.waiting[need]) == 0 {
			delete(neediest.waiting, need)
		}
		s.turns++
		neediest.lastTurn, filled = s.turns, filled+neediest.share()
		neediest.inFlight[trial.Number] = flight{PendingTrial: trial, queue: p.queue}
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
	need := experiment.NeedsOf(trial.Task)
	run.waiting[need] = append(run.waiting[need], trial)
}
