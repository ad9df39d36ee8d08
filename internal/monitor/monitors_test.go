package monitor

import (
	"context"
	"fmt"
	"reflect"
	"runtime"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"credence/internal/bayes/watch"
	"credence/internal/record"
	"credence/internal/view"
)

// These tests run on synctest's clock, which jumps ahead whenever all goroutines wait.
func after(length time.Duration) {
	time.Sleep(length + 2*tendPause)
	synctest.Wait()
}

func tending() int {
	stacks := make([]byte, 1<<20)
	return strings.Count(string(stacks[:runtime.Stack(stacks, true)]), "created by sync.(*WaitGroup).Go")
}

func TestDeletedGraphsLeaveNothing(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		all := watchedPair(t).all
		later := anySignal
		later.Time = later.Time.Add(time.Hour)
		for i := range 29 {
			m := addPair(t, all, fmt.Sprint(i))
			succeed(t, m.Replay(m.newRecording("", anySignal, later), 1))
			snapshotOf(t, m)
		}
		if tending() < 30 {
			t.Fatalf("only %d goroutines are seen", tending())
		}
		for id := range int64(30) {
			succeed(t, all.db.BinItem(t.Context(), record.GraphShelf, id+1))
		}
		if after(0); tending() != 0 || len(all.byGraph) != 0 {
			t.Errorf("%d goroutines and %d monitors stay", tending(), len(all.byGraph))
		}
	})
}

func TestAnIdleMonitorClosesAndOpensAsItWas(t *testing.T) {
	for sent, inMemory := range map[int]int{batchSignals: 0, view.MaxSignals: 1} {
		synctest.Test(t, func(t *testing.T) {
			m := watchedPair(t)
			m.receive(watch.Signal{Time: anySignal.Time.Add(-time.Hour), Source: "first", Score: 1})
			flood(m, sent)
			before := snapshotOf(t, m)
			if after(idleLife); tending() != 0 || len(m.all.byGraph) != inMemory {
				t.Errorf("%d goroutines and %d monitors stay", tending(), len(m.all.byGraph))
			}
			now := snapshotOf(t, monitorOf(t, m.all, m.id))
			if now.Received != sent+1 || now.Kept != 2 || !reflect.DeepEqual(now.View, before.View) || !reflect.DeepEqual(now.Settings, before.Settings) {
				t.Errorf("%+v has become %+v", before.View, now.View)
			}
		})
	}
}

func TestJobsEndWhenNobodyLooks(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		m := watchedPair(t)
		look := func() context.Context {
			snapshotOf(t, m)
			m.mu.Lock()
			defer m.mu.Unlock()
			return m.audience
		}
		leave, jobs := m.Attend(), look()
		if after(2 * lookLife); jobs.Err() != nil {
			t.Error("they ended before the viewer left")
		}
		leave()
		if after(reconnection); jobs.Err() == nil {
			t.Error("they outlast the viewer")
		}
		jobs = look()
		if after(lookLife / 2); jobs.Err() != nil {
			t.Error("they ended between two polls")
		}
		if after(lookLife / 2); jobs.Err() == nil {
			t.Error("they outlast the last poll")
		}
	})
}

func TestAGraphThatLoadsHoldsUpNoOther(t *testing.T) {
	slow := watchedPair(t)
	other := addPair(t, slow.all, "other")
	slow.update(func() { slow.setup = nil })
	slow.editing.Lock()
	var loading sync.WaitGroup
	loading.Go(func() { monitorOf(t, slow.all, slow.id) })
	for users := 0; users == 0; runtime.Gosched() {
		slow.all.mu.Lock()
		users = slow.users
		slow.all.mu.Unlock()
	}
	receipt, err := monitorOf(t, slow.all, other.id).ReceiveLog(t.Context(), logOf("1600000000,ET SCAN Nmap\n"))
	if receipt.Alerts != 1 || err != nil {
		t.Errorf("got %+v, %v", receipt, err)
	}
	slow.editing.Unlock()
	loading.Wait()
}

func TestVersionsAddNothingToACall(t *testing.T) {
	m := watchedPair(t)
	cost := func() float64 { return testing.AllocsPerRun(10, func() { monitorOf(t, m.all, m.id) }) }
	first, item := cost(), m.Setup().Graph.Item
	for range 200 {
		var err error
		item, err = m.all.db.ReviseItem(t.Context(), item)
		succeed(t, err)
	}
	if later := cost(); later > 1.5*first || m.Setup().Graph.Version != 201 {
		t.Errorf("%v allocations at version 1, and %v at %d", first, later, m.Setup().Graph.Version)
	}
}

func TestAProposalOutlastsItsMonitor(t *testing.T) {
	all, scenario := watchedPair(t).all, watch.Campaign(1, true)
	item, err := all.graphs.Create(t.Context(), "campaign", "", scenario.Expert)
	succeed(t, err)
	m := monitorOf(t, all, item.ID)
	succeed(t, m.AddRules(t.Context(), nil, scenario.Settings.Rules...))
	m.receive(scenario.Signals...)
	succeed(t, m.store())
	m.learn(t.Context())
	proposal := snapshotOf(t, m).Learned.Proposals[0]
	m = restarted(t, m)
	succeed(t, m.Accept(t.Context(), proposal.Key()))
	if version := m.Setup().Graph.Version; version != 2 {
		t.Errorf("the graph is at version %d", version)
	}
}
