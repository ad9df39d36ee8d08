package e2e

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"

	. "credence/internal/site/sitetest"
)

const (
	alertHeader = "time,sensor,signature,host\n"
	// intrusion is 2023-11-17T12:00:00Z.
	intrusion = 1_700_222_400
)

// routineAlerts has a row a minute, for the hours from the intrusion.
func routineAlerts(from, until int) (rows string) {
	var log strings.Builder
	for minute := 60 * from; minute < 60*until; minute++ {
		fmt.Fprintf(&log, "%d,%s,Routine,host%d\n", intrusion+60*minute+7, []string{"ids", "agent"}[minute&1], (minute+6000)%5)
	}
	return log.String()
}

var intrusionAlerts = strings.Repeat(fmt.Sprintf("%d,ids,=<b>Exploit,host1\n", intrusion), 40) + fmt.Sprintf("%d,agent,New account,HOST1\n", intrusion+20)

func TestTriageSortsFilesAndTakesHistory(t *testing.T) {
	earlier, today := WriteFile(t, "earlier.csv", alertHeader+routineAlerts(-60, -1)), WriteFile(t, "today.csv", alertHeader+routineAlerts(-1, 2)+intrusionAlerts)
	whole := command(t, "triage", today, earlier)
	if len(whole) != 2 || !slices.Equal(whole[1][:3], []string{"2023-11-17T12:00:00Z", "2023-11-17T12:00:20Z", "host1"}) {
		t.Fatalf("got %q", whole)
	}
	WantText(t, whole.Column("reason")[0], "ids reports “=<b>Exploit” on host1: never seen before, and 40 alerts in a minute", "“New account” from agent")

	if loud := command(t, "triage", WriteFile(t, "loud.csv", strings.ToUpper(alertHeader+routineAlerts(-60, 2)+intrusionAlerts))); loud[1][2] != "HOST1" {
		t.Errorf("in capitals: %q", loud)
	}

	attacks, judged := WriteFile(t, "attacks.csv", "Start;End;Host\n2023-11-17 13:00;2023-11-17 13:05;Host1\n"), WriteFile(t, "judged.csv", "")
	out, said, err := tryCommand(t, "triage", today, "--history", earlier, "--attacks", attacks, "--zone", "UTC+1", "--judged", judged)
	if err != nil || !slices.Equal(ReadSheet(out)[1], whole[1]) || strings.Contains(said, "still learning") {
		t.Errorf("with history: %v, %s%s", err, out, said)
	}
	WantText(t, said, "221 alerts became 1 incident.", "It finds 1 of 1 marked attack, with 0 false incidents a day")
	_, said, _ = tryCommand(t, "triage", today)
	WantText(t, said, "still learning what is usual when the logs ended, after 2 of 24 hours")
	_, said, _ = tryCommand(t, "triage", earlier, "--history", today)
	WantText(t, said, "Left out 221 alerts of the earlier logs")
}

func TestTriageNamesColumnsThatItMayHaveMissed(t *testing.T) {
	again := fmt.Sprintf("%d,agent,New account,host1\n", intrusion+150*60)
	log := WriteFile(t, "alerts.csv", "time,senser,signature,hots\n"+routineAlerts(-60, 3)+strings.Repeat(intrusionAlerts, 9)+again)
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
	live := exec.CommandContext(t.Context(), binary, "triage", "-", "--format", "json", "--history", WriteFile(t, "h.csv", alertHeader+routineAlerts(-60, -1)))
	var said strings.Builder
	live.Stderr = &said
	in, out := must(live.StdinPipe()), bufio.NewScanner(must(live.StdoutPipe()))
	if err := live.Start(); err != nil {
		t.Fatal(err)
	}
	for _, step := range []struct{ rows, status string }{
		{alertHeader + routineAlerts(-1, 0) + intrusionAlerts + fmt.Sprintf("%d,ids,Routine,host2\n%[1]d,agent,Routine,host2\n", intrusion+120), "open"},
		{fmt.Sprintf("%d,ids,Routine,host2\n", intrusion-600) + routineAlerts(1, 2), "closed"},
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

func TestTriageIsExplainedComparedAndLearnedFrom(t *testing.T) {
	s := startServer(t)
	log := WriteFile(t, "alerts.csv", alertHeader+routineAlerts(-60, 2)+intrusionAlerts)
	id := s.Submit(fmt.Sprintf(`{"kind": "triage", "logs": [%q]}`, log)).ID
	if days := s.Trials(id); !slices.Equal(days.Column("incidents"), []string{"0", "0", "1"}) {
		t.Errorf("the days are %v", days)
	}
	if alerts := ReadSheet(s.Call("GET", "api/v1/experiments/"+id+"/tables/alerts.csv", "").Body); len(alerts) != 42 {
		t.Errorf("the incident's alerts are %v", alerts)
	}
	s.Trials(API[Run](s, http.StatusCreated, "POST experiments/"+id+"/sequel", "").ID)
	WantText(t, s.Call("GET", "runs/"+id, "").Body, "“=&lt;b&gt;Exploit”")

	marked := fmt.Sprintf(`{"kind": "triage", "logs": [%q], "attacks": %q}`, log, WriteFile(t, "attacks.csv", "start,end\n2023-11-17 12:00,2023-11-17 12:05\n"))
	one, other := s.Submit(marked).ID, s.Submit(marked).ID
	s.Trials(one)
	s.Trials(other)
	WantText(t, s.Call("GET", "compare?run="+one+"&run="+other, "").Body, "Incidents a day 0.333 against 0.333")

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
