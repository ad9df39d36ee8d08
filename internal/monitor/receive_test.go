package monitor

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/iotest"
	"time"

	"credence/internal/bayes/watch"
	"credence/internal/format/table"
	"credence/internal/refusal"
	"credence/internal/seed"
	"credence/internal/view"
)

func logOf(rows string) Log {
	return Log{Name: "log", Content: strings.NewReader("time,signature\n" + rows)}
}

func scratchFiles(t *testing.T, m *Monitor) int {
	probe, err := m.all.blobs.Scratch()
	succeed(t, err)
	succeed(t, errors.Join(probe.Close(), os.Remove(probe.Name())))
	files, err := os.ReadDir(filepath.Dir(probe.Name()))
	succeed(t, err)
	return len(files)
}

func TestALongLogIsSortedStablyOnDisk(t *testing.T) {
	m, rng := watchedPair(t), seed.Rand(1, "times")
	for _, count := range []int{0, 5, runSignals, 3*runSignals + 7} {
		var rows strings.Builder
		var want, got []watch.Signal
		for i := range count {
			at, name := time.Unix(16e8+rng.Int64N(500), 0).UTC(), fmt.Sprint("rule-", i)
			want = append(want, watch.Signal{Time: at, Message: name})
			fmt.Fprintf(&rows, "%d,%s\n", at.Unix(), name)
		}
		slices.SortStableFunc(want, func(a, b watch.Signal) int { return a.Time.Compare(b.Time) })
		recording, err := m.Record(t.Context(), logOf(rows.String()))
		succeed(t, err)
		succeed(t, recording.Each(func(s watch.Signal) bool {
			got = append(got, watch.Signal{Time: s.Time, Message: s.Message})
			return true
		}))
		if !slices.Equal(got, want) || recording.Len() != count || len(recording.Held) >= runSignals {
			t.Errorf("of %d, %d came, and %d were in memory", count, len(got), len(recording.Held))
		}
		if recording.Discard(); scratchFiles(t, m) != 0 {
			t.Error("the file stays")
		}
	}
}

func TestALogThatBreaksOffCountsForNothing(t *testing.T) {
	m := watchedPair(t)
	log := logOf(strings.Repeat("1600000000,ET SCAN Nmap\n", 2*runSignals))
	log.Content = io.MultiReader(log.Content, iotest.ErrReader(io.ErrUnexpectedEOF))
	_, err := m.Record(t.Context(), log)
	if left := scratchFiles(t, m); refusal.CodeOf(err) != refusal.Invalid || left != 0 || m.count() != 0 {
		t.Errorf("got %v; %d files stay, and %d were received", err, left, m.count())
	}
}

func TestFewAlertsWaitForADateToBeSettled(t *testing.T) {
	m := watchedPair(t)
	for waiting, refused := range map[int]bool{10: false, view.MaxSignals + 1: true} {
		log := logOf(strings.Repeat("01/02/2024 10:00:00,ET SCAN Nmap\n", waiting) + "13/02/2024 10:00:00,ET SCAN Nmap\n")
		log.Zone = "UTC"
		if _, err := m.ReceiveLog(t.Context(), log); errors.Is(err, table.ErrDayOrMonth) != refused || !refused && err != nil {
			t.Errorf("%d that wait give %v", waiting, err)
		}
	}
}

func TestAReceiptMeansStoredEvenDuringAnEdit(t *testing.T) {
	const senders, each = 8, 20
	m := watchedPair(t)
	m.editing.Lock()
	defer m.editing.Unlock()
	var all sync.WaitGroup
	for sender := range senders {
		receive := []func(context.Context, Log) (Receipt, error){m.ReceiveLog, m.ReceiveStream}[sender%2]
		all.Go(func() {
			for range each {
				before := m.count()
				_, err := receive(t.Context(), logOf("1600000000,ET SCAN Nmap\n"))
				if stored, _ := m.all.db.SignalsReceived(t.Context(), m.id); err != nil || stored <= before {
					t.Errorf("%d are stored after a receipt for one beyond %d: %v", stored, before, err)
				}
			}
		})
	}
	all.Wait()
	if s := snapshotOf(t, restarted(t, m)); s.Readings[0].Alerts != senders*each {
		t.Errorf("got %+v", s.Readings)
	}
}

func TestAlertsThatCannotBeStoredGetNoReceipt(t *testing.T) {
	m := watchedPair(t)
	succeed(t, m.all.db.Close())
	if _, err := m.ReceiveLog(t.Context(), logOf("1600000000,ET SCAN Nmap\n")); err == nil || !snapshotOf(t, m).Unsaved {
		t.Errorf("got %v", err)
	}
}
