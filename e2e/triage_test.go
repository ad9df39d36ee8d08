package e2e

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"

	. "credence/internal/site/sitetest"
)

func TestTriageSortsFilesAndTakesHistory(t *testing.T) {
	t.Parallel()
	earlier, today := WriteFile(t, "earlier.csv", AlertHeader+RoutineAlerts(-60, -1)), WriteFile(t, "today.csv", AlertHeader+RoutineAlerts(-1, 2)+IntrusionAlerts)
	whole := command(t, "triage", today, earlier)
	if len(whole) != 2 || !slices.Equal(whole[1][:3], []string{"2023-11-17T12:00:00Z", "2023-11-17T12:00:20Z", "host1"}) {
		t.Fatalf("got %q", whole)
	}
	WantText(t, whole.Column("reason")[0], "ids reports “=<b>Exploit” on host1: never seen before, and 40 alerts in a minute", "“New account” from agent")

	attacks, judged := WriteFile(t, "attacks.csv", "Start;End;Host\n2023-11-17 13:00;2023-11-17 13:05;Host1\n"), WriteFile(t, "judged.csv", "")
	out, said, err := tryCommand(t, "triage", today, "--history", earlier, "--attacks", attacks, "--zone", "UTC+1", "--judged", judged)
	if err != nil || !slices.Equal(ReadSheet(out)[1], whole[1]) || strings.Contains(said, "still learning") {
		t.Errorf("with history: %v, %s%s", err, out, said)
	}
	WantText(t, said, "221 alerts became 1 incident.", "It finds 1 of 1 marked attack, with 0 false incidents a day")
}

func TestTriageNamesColumnsThatItMayHaveMissed(t *testing.T) {
	t.Parallel()
	again := fmt.Sprintf("%d,agent,New account,host1\n", Intrusion+150*60)
	log := WriteFile(t, "alerts.csv", "time,senser,signature,hots\n"+RoutineAlerts(-60, 3)+strings.Repeat(IntrusionAlerts, 9)+again)
	out, said, _ := tryCommand(t, "triage", log, "--false-alarms", "24")
	WantText(t, said, `host or sensor; if it is among "senser", "hots"`, "--column")
	if !strings.Contains(out, "after strong evidence.") || strings.Contains(out, "this host") {
		t.Errorf("got %s", out)
	}
	if _, said, _ = tryCommand(t, "triage", log, "--column", "host=hots", "--column", "sensor=senser"); strings.Contains(said, "--column") {
		t.Errorf("with the columns named: %s", said)
	}
}

func TestTriageWritesIncidentsWhileItsInputIsOpen(t *testing.T) {
	t.Parallel()
	live := exec.CommandContext(t.Context(), binary, "triage", "-", "--format", "json", "--history", WriteFile(t, "h.csv", AlertHeader+RoutineAlerts(-60, -1)))
	var said strings.Builder
	live.Stderr = &said
	in, out := must(live.StdinPipe()), bufio.NewScanner(must(live.StdoutPipe()))
	if err := live.Start(); err != nil {
		t.Fatal(err)
	}
	for _, step := range []struct{ rows, status string }{
		{AlertHeader + RoutineAlerts(-1, 0) + IntrusionAlerts + fmt.Sprintf("%d,ids,Routine,host2\n%[1]d,agent,Routine,host2\n", Intrusion+120), "open"},
		{fmt.Sprintf("%d,ids,Routine,host2\n", Intrusion-600) + RoutineAlerts(1, 2), "closed"},
	} {
		must(io.WriteString(in, step.rows))
		var line struct{ Hosts, Status string }
		if !out.Scan() || json.Unmarshal(out.Bytes(), &line) != nil || line.Hosts != "host1" || line.Status != step.status {
			t.Fatalf("got %s, want it %s", out.Text(), step.status)
		}
	}
	if err := in.Close(); err != nil || out.Scan() || live.Wait() != nil {
		t.Fatalf("%v: %s%s", err, out.Text(), &said)
	}
	WantText(t, said.String(), "163 alerts became 1 incident", "the last from ids at 2023-11-17T11:50:00Z", "Left out 1 alert of ids: too late")
}

func TestTriageIsExplainedAndLearnedFrom(t *testing.T) {
	t.Parallel()
	s := startServer(t)
	b := signIn(t, s)
	b.press("#run-triage")
	b.see(finished)
	b.read("#answer", "alerts became")
	b.read("#table-baselines", "rule cautious")
	b.read("#table-routine", "Session opened")
	b.read("#incident", "network IDS reports “Macro document fetches a payload”")
	b.read("#table-masses", "the threshold for an incident was")
	first := b.text("#incident h2")
	b.press("#table-ranked tbody tr:nth-child(2) td:last-child")
	Eventually(t, "the second incident", func() bool { return b.text("#incident h2") != first })
	b.read("#table-masses", "Fused")
	second := b.text("#incident h2")
	b.see("#timeline credence-chart svg")
	const hidden = `String([...document.querySelectorAll("#timeline [stroke-linecap=round] line")].map((mark) => mark.getBoundingClientRect())
		.some((a, i, all) => all.slice(0, i).some((b) => Math.hypot(a.x - b.x, a.y - b.y) < 10)))`
	if b.read("#timeline credence-chart svg:has(line)", "2025-03-"); b.eval(hidden) != "false" {
		t.Error("incidents hide each other on the timeline")
	}
	x, y := b.aim("#timeline credence-chart")
	b.do(chromedp.MouseClickXY(1.6*x, y))
	Eventually(t, "a late incident", func() bool { return b.text("#incident h2") != second })
	b.press("#sequel button")
	b.read("h1", "Attack graph of the incidents")
	b.see(".badge.simulated")
}
