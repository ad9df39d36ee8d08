package jobs

import (
	"testing"
	"testing/synctest"
	"time"

	"credence/internal/db"
)

func TestWorkerRestsOnlyAfterItsLastTrial(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		rests := make(chan struct{}, 9)
		w := &worker{idle: time.AfterFunc(restAfter, func() { rests <- struct{}{} })}
		expect := func(when string, want int) {
			if time.Sleep(3 * restAfter); len(rests) != want {
				t.Errorf("%s it has rested %d times, want %d", when, len(rests), want)
			}
		}
		endFirst, endSecond := w.note(db.TrialKey{Number: 1}), w.note(db.TrialKey{Number: 2})
		expect("with two trials", 0)
		endFirst()
		expect("with one trial", 0)
		endSecond()
		expect("with none", 1)
	})
}
