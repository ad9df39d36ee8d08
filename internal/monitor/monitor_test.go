package monitor

import (
	"fmt"
	"path/filepath"
	"slices"
	"sync"
	"testing"
	"time"

	"credence/internal/bayes"
	"credence/internal/bayes/watch"
	"credence/internal/blob"
	"credence/internal/db"
	"credence/internal/library"
	"credence/internal/view"
	"credence/internal/workbench"
)

func succeed(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// watchedPair returns the monitor of two entry points, with a rule for the second.
func watchedPair(t *testing.T) *Monitor {
	database, err := db.Open(t.Context(), filepath.Join(t.TempDir(), "db"))
	succeed(t, err)
	t.Cleanup(func() { succeed(t, database.Close()) })
	blobs, err := blob.Open(t.TempDir())
	succeed(t, err)
	all := New(database, blobs, workbench.NewLibrary(library.New(database, blobs)))
	t.Cleanup(all.Close)
	return addPair(t, all, "pair")
}

func addPair(t *testing.T, all *Monitors, name string) *Monitor {
	item, err := all.graphs.Create(t.Context(), name, "", &bayes.Model{Format: bayes.ModelFormat, Nodes: []bayes.ModelNode{
		{Name: "A", Gate: bayes.Entry, Leak: 0.5}, {Name: "B", Gate: bayes.Entry, Leak: 0.5},
	}})
	succeed(t, err)
	m := monitorOf(t, all, item.ID)
	succeed(t, m.AddRules(t.Context(), nil, watch.Rule{Node: "B", Signature: "*", Reliability: 0.9}))
	return m
}

func monitorOf(t *testing.T, all *Monitors, id int64) (found *Monitor) {
	succeed(t, all.With(t.Context(), id, func(m *Monitor) error { found = m; return nil }))
	return found
}

// restarted returns the monitor as another process would find it, whether or not the first has closed.
func restarted(t *testing.T, m *Monitor) *Monitor {
	all := New(m.all.db, m.all.blobs, m.all.graphs)
	t.Cleanup(all.Close)
	return monitorOf(t, all, m.id)
}

func snapshotOf(t *testing.T, m *Monitor) *view.Watch {
	s, err := m.Snapshot(t.Context(), "")
	succeed(t, err)
	return s
}

var anySignal = watch.Signal{Time: time.Unix(1e9, 0).UTC(), Sensor: "s", Signature: "1:1", Score: 1}

func flood(m *Monitor, signals int) {
	for range signals / batchSignals {
		m.receive(slices.Repeat([]watch.Signal{anySignal}, batchSignals)...)
	}
}

func TestOnlyTheLatestSignalsAreKept(t *testing.T) {
	m := watchedPair(t)
	flood(m, 3*view.MaxSignals/2)
	m.receive(anySignal)
	m.all.Close()
	batches, err := m.all.db.SignalBatches(t.Context(), m.id, 0)
	succeed(t, err)
	s := snapshotOf(t, restarted(t, m))
	if s.Received != 3*view.MaxSignals/2+1 || s.Readings[0].Alerts != view.MaxSignals || batches[0].Position <= view.MaxSignals/2 {
		t.Errorf("received %d, read %+v, and the first batch ends at %d", s.Received, s.Readings, batches[0].Position)
	}
}

func TestNoSignalIsLostWhileSettingsChange(t *testing.T) {
	const sent = 20_000
	m := watchedPair(t)
	var sender sync.WaitGroup
	sender.Go(func() {
		for range sent {
			m.receive(anySignal)
		}
	})
	for i := range 20 {
		succeed(t, m.SetEpisodeGap(t.Context(), nil, fmt.Sprint(i+1, "m")))
	}
	sender.Wait()
	if readings := snapshotOf(t, m).Readings; readings[0].Alerts != sent {
		t.Errorf("got %+v", readings)
	}
}

func TestRuleSleepsWhileItsNodeIsGone(t *testing.T) {
	m := watchedPair(t)
	m.receive(anySignal)
	for _, name := range []string{"C", "B"} {
		_, err := m.all.graphs.Revise(t.Context(), m.Setup().Graph, func(model *bayes.Model) (string, error) {
			model.Nodes[1].Name = name
			return "renamed", nil
		})
		succeed(t, err)
		monitorOf(t, m.all, m.id)
		if s, gone := snapshotOf(t, m), name != "B"; s.Dormant[0] != gone || (s.Posterior.Marginals[1][1] > 0.9) == gone {
			t.Errorf("as %s: dormant %v, marginals %v", name, s.Dormant, s.Posterior.Marginals)
		}
	}
}

func TestRulesFollowARenamedNode(t *testing.T) {
	m := watchedPair(t)
	succeed(t, m.configure(t.Context(), func(typed *watch.Settings) error {
		typed.Rules[0].Node = "b"
		return nil
	}))
	m.receive(anySignal)
	library := m.all.graphs
	rename := func(from, to string) workbench.Edit {
		return workbench.ChangeCondition(from, view.ConditionForm{Name: to, Gate: bayes.Entry, Probability: "50%"})
	}
	restore := func(version int) workbench.Edit {
		return func(model *bayes.Model) (string, error) {
			edit, err := library.Restore(t.Context(), m.id, version)
			succeed(t, err)
			return edit(model)
		}
	}
	for i, step := range []struct {
		edit workbench.Edit
		want string
	}{
		{rename("B", "C"), "C"}, {rename("A", "B"), "C"}, {workbench.RemoveCondition("B"), "C"}, {rename("C", "D"), "D"},
		{restore(1), "B"}, {rename("B", "E"), "E"}, {restore(5), "D"}, {restore(6), "B"}, {restore(3), "C"},
	} {
		before, err := library.Get(t.Context(), m.id, 0)
		succeed(t, err)
		_, err = library.Revise(t.Context(), before, step.edit)
		succeed(t, err)
		after, err := library.Get(t.Context(), m.id, 0)
		succeed(t, err)
		succeed(t, m.all.FollowRenames(t.Context(), before, after))
		if got := m.Setup().Settings.Rules[0].Node; got != step.want {
			t.Fatalf("in version %d the rule is for %s, want %s", i+2, got, step.want)
		}
	}
	if s := snapshotOf(t, m); s.Dormant[0] || s.Posterior.Marginals[1][1] < 0.9 {
		t.Errorf("dormant %v, marginals %v", s.Dormant, s.Posterior.Marginals)
	}
	if stored := restarted(t, m).Setup().Settings.Rules; len(stored) != 1 || stored[0].Node != "C" {
		t.Errorf("the stored rules are %+v", stored)
	}
}

func TestEachViewerGetsTheChosenEpisodeAndItsAdvice(t *testing.T) {
	m := watchedPair(t)
	_, err := m.all.graphs.Revise(t.Context(), m.Setup().Graph, func(model *bayes.Model) (string, error) {
		ways := []bayes.Exploit{{From: "A", Probability: 0.5}, {From: "B", Probability: 0.5}}
		for i := range model.Nodes {
			model.Nodes[i].Gate, model.Nodes[i].Leak, model.Nodes[i].Exploits = bayes.OR, 0, []bayes.Exploit{{From: "internet", Probability: 0.5}}
		}
		internet := bayes.ModelNode{Name: "internet", Gate: bayes.Entry, Leak: 1}
		model.Nodes = append(model.Nodes, internet, bayes.ModelNode{Name: "asset", Gate: bayes.OR, Value: 1, Exploits: ways})
		return "an asset", nil
	})
	succeed(t, err)
	monitorOf(t, m.all, m.id)
	succeed(t, m.configure(t.Context(), func(settings *watch.Settings) error {
		settings.Rules = []watch.Rule{{Node: "A", Host: "a", Reliability: 0.8}, {Node: "B", Host: "b", Reliability: 0.9}}
		return nil
	}))
	m.receive(watch.Signal{Time: anySignal.Time, Source: "x", Host: "b", Score: 1}, watch.Signal{Time: anySignal.Time, Source: "y", Host: "a", Score: 1})
	lesser := snapshotOf(t, m).Listed[1].ID
	m.all.Close()

	m = restarted(t, m)
	for episode, node := range map[string]int{lesser: 0, "": 1} {
		s, err := m.Snapshot(t.Context(), episode)
		for ; err == nil && !s.Advice.Ready; s, err = m.Snapshot(t.Context(), episode) {
			<-s.Changed
		}
		succeed(t, err)
		marginals := s.Posterior.Marginals
		if s.Advice.Isolation.Name != s.Graph.Model.Nodes[node].Name || marginals[node][1] < 0.8 || marginals[1-node][1] > 0.51 {
			t.Errorf("episode %q: isolate %s, at %v", episode, s.Advice.Isolation.Name, marginals)
		}
	}
}

func TestWhatTheFirstReleaseStoredLoads(t *testing.T) {
	m := watchedPair(t)
	m.all.Close()
	const (
		settings = `{"rules":[{"node":"B","signature":"1:1","reliability":0.9}],"episode_gap":60000000000}`
		signals  = `{"signals":[{"time":"2020-01-01T00:00:00Z","sensor":"ids","signature":"1:1","host":"10.0.0.2","source":"10.0.0.1","score":1}]}`
	)
	succeed(t, m.all.db.SetWatchSettings(t.Context(), m.id, []byte(settings)))
	succeed(t, m.all.db.AddSignalBatch(t.Context(), m.id, db.SignalBatch{Position: 1, Signals: []byte(signals)}, view.MaxSignals))
	if s := snapshotOf(t, restarted(t, m)); s.Settings.EpisodeGap != time.Minute || s.Shown.ID != "20200101T000000Z-10.0.0.1" {
		t.Errorf("the gap is %v, and the episode %+v", s.Settings.EpisodeGap, s.Shown)
	}
}

func TestSlowReplayStops(t *testing.T) {
	m := watchedPair(t)
	later := anySignal
	later.Time = later.Time.Add(time.Hour)
	recording := m.newRecording("log", anySignal, later)
	succeed(t, m.Replay(recording, 1e-300))
	if m.Replay(recording, 1) == nil {
		t.Error("two replays ran at once")
	}
	m.StopReplay()
	if progress := snapshotOf(t, m).Replay; progress.Running || progress.Sent > 1 {
		t.Errorf("got %+v", progress)
	}
}
