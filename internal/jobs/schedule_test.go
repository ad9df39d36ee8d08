package jobs

import (
	"testing"
	"time"

	"credence/internal/db"
	"credence/internal/record"
)

func (s *schedule) add(id int64, trials int) *activeRun {
	run := &activeRun{Run: record.Run{ID: id}, waiting: map[string][]db.PendingTrial{}, inFlight: map[int]flight{}}
	for number := range trials {
		run.waiting[""] = append(run.waiting[""], db.PendingTrial{TrialKey: db.TrialKey{Experiment: id, Number: number + 1}})
	}
	s.runs[id] = run
	return run
}

func TestSmallRunTakesTheNextFreeSlot(t *testing.T) {
	s := schedule{runs: map[int64]*activeRun{}}
	huge := s.add(1, 1000)
	if started := s.next(pool{slots: 4}); len(started) != 4 {
		t.Fatalf("started %d trials on 4 slots", len(started))
	}
	s.add(2, 1)
	delete(huge.inFlight, 1)
	huge.observe(time.Second)
	if started := s.next(pool{slots: 4}); len(started) != 1 || started[0].Experiment != 2 {
		t.Errorf("started %v", started)
	}
}

func TestQuickTrialsFillAWiderWindow(t *testing.T) {
	s := schedule{runs: map[int64]*activeRun{}}
	s.add(1, 1000).observe(time.Microsecond)
	if started := s.next(pool{slots: 2}); len(started) != 2*trialsPerSlot {
		t.Errorf("started %d", len(started))
	}
}

func TestLastAttemptRunsAlone(t *testing.T) {
	s := schedule{runs: map[int64]*activeRun{}}
	run := s.add(1, 3)
	run.waiting[""][1].Attempts = maxAttempts - 1
	for number := 1; number <= 3; number++ {
		if started := s.next(pool{slots: 4}); len(started) != 1 || started[0].Number != number || len(s.next(pool{slots: 4})) != 0 {
			t.Fatalf("step %d started %v", number, started)
		}
		delete(run.inFlight, number)
	}
}

func TestATrialGoesOnlyWhereItsMethodIs(t *testing.T) {
	s := schedule{runs: map[int64]*activeRun{}}
	s.add(1, 2)
	s.putBack(db.PendingTrial{TrialKey: db.TrialKey{Experiment: 1, Number: 3}, Task: []byte(`{"needs": "mine"}`)})
	if started := s.next(pool{queue: "plain", slots: 4, has: []string{"another"}}); len(started) != 2 {
		t.Errorf("a pool without the method started %v", started)
	}
	if started := s.next(pool{queue: "able", slots: 1, has: []string{"mine"}}); len(started) != 1 || started[0].Number != 3 {
		t.Errorf("a pool with the method started %v", started)
	}
}
