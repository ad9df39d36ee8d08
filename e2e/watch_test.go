package e2e

import (
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync"
	"testing"

	. "credence/internal/site/sitetest"
)

const watchedGraph = "#posteriors credence-graph svg"

func watchStuxnet(t *testing.T) (*server, *browser) {
	s := startServer(t)
	b := signIn(t, s)
	b.open(s.Base + "graphs")
	b.click("#stuxnet")
	b.click(`.tabs a[href$="/watch"]`)
	b.see(watchedGraph)
	return s, b
}

func (b *browser) seeRepaint(before string) {
	b.t.Helper()
	b.eval(fmt.Sprintf(`document.querySelector(%q).textContent !== %q`, watchedGraph, before))
}

func TestReplayedAlertsMoveTheGraphAndSurviveARestart(t *testing.T) {
	t.Parallel()
	s, b := watchStuxnet(t)
	prior := b.text(watchedGraph)
	b.fill("#add-rule [name=node]", "G")
	b.fill("#add-rule [name=signature]", "1:77")
	b.click("#add-rule button")
	b.read("#rules tbody", "1:77")

	b.upload("#replay-log [type=file]", WriteFile(t, "fast.log", SnortLine+strings.ReplaceAll(SnortLine, ":77:", ":78:")))
	b.click("#replay-log button")
	b.read("#replay-log .problem", "no year and no time zone")
	b.fill("#replay-log [name=year]", "2020")
	b.fill("#replay-log [name=zone]", "UTC")
	b.fill("#add-rule [name=host]", "10.0.")
	b.click("#replay-log button")
	b.read("#counts", "2 alerts, 1 matching no rule")
	b.read("#readings tbody", "Gids1")
	b.seeRepaint(prior)
	b.eval(`document.querySelector("#add-rule [name=host]").value === "10.0."`)

	WantText(t, s.Call("POST", PostAlerts, EveLine).Body, `"alerts":1`)
	s.restart()
	b.open(s.Base + "graphs/1/watch")
	b.read("#readings tbody", "edge, ids")
	b.read("#latest", "<b>Spooler</b>")

	b.click("#rules tbody button")
	b.read("#counts", "3 alerts, 3 matching no rule")
	b.eval(`window.confirm = () => true`)
	b.click("#afresh")
	b.read("#received", "0 alerts")
	s.restart()
	WantText(t, s.Call("GET", "graphs/1/watch", "").Body, ">0 alerts<")
}

func TestAttackersComeApartAndAChosenOneStays(t *testing.T) {
	t.Parallel()
	s, b := watchStuxnet(t)
	s.Call("POST", "api/v1/graphs/1/watch/rules", `[{"node":"G","signature":"\"Scan\"","reliability":0.9},{"node":"D","signature":"exploit"}]`)
	s.Call("POST", PostAlerts, "time,signature,source,destination\n"+
		"2020-10-17T12:00:00Z,Scan,10.9.0.1,plc\n2020-10-17T12:01:00Z,Exploit,10.9.0.1,plc\n2020-10-17T12:02:00Z,Scan,<i>&#,hmi\n")
	s.Call("POST", PostAlerts, "time,signature,source,destination\n2020-10-17T11:00:00Z,Scan,10.9.0.3,plc\n")
	b.read("#episodes tbody", "10.9.0.3")
	b.read("#shown", "2020-10-17 12:00:00 to 12:01:00 UTC, from 10.9.0.1")

	gravest := b.text(watchedGraph)
	b.click("#episodes tbody tr:nth-child(2) a")
	b.read("#shown", "from <i>&#")
	b.seeRepaint(gravest)
	s.Call("POST", PostAlerts, "time,signature,source,destination\n2020-10-17T12:03:00Z,Scan,<i>&#,hmi\n")
	b.read("#readings tbody", "Gedge2")
	_, query, _ := strings.Cut(b.location(), "?")
	s.restart()
	b.open(s.Base + "graphs/1/watch?" + query)
	b.read("#episodes [aria-current]", "<i>&#")
	WantText(t, s.Call("GET", "api/v1/graphs/1/watch?"+query, "").Body, `"episode":{"id":"20201017T120200Z-`, `"nodes":["G","D"]`)
	WantText(t, s.Call("GET", "api/v1/graphs/1/watch?episode=gone", "").Body, "no episode that is kept")

	b.click("#follow a")
	b.read("#shown", "from 10.9.0.1")
	b.open(s.Base + "graphs/1/watch?episode=gone")
	b.read("#answer", "no longer kept")
}

func TestAnsweredAlertsSurviveAKillDuringRuleEdits(t *testing.T) {
	t.Parallel()
	s := startServer(t)
	s.Call("POST", "api/v1/graphs", `{"format": 1, "nodes": [{"name": "G", "gate": "entry", "leak": 0.1}]}`)
	rules := make([]string, 9000)
	for i := range rules {
		rules[i] = fmt.Sprintf(`{"node":"G","signature":"1:%d"}`, i)
	}
	WantText(t, s.Call("POST", "api/v1/graphs/1/watch/rules", "["+strings.Join(rules, ",")+"]").Body, `"1:8999"`)
	var editor sync.WaitGroup
	for round := 1; round <= 2; round++ {
		editor.Go(func() {
			for edits := range 1000 {
				edit := must(http.NewRequestWithContext(t.Context(), http.MethodPut, fmt.Sprintf("%sapi/v1/graphs/1/watch/gap?gap=%dm", s.Base, edits+1), nil))
				edit.Header.Set("Authorization", "Bearer "+OwnerToken)
				response, err := http.DefaultClient.Do(edit)
				if err != nil {
					return
				}
				response.Body.Close()
			}
		})
		WantText(t, s.Call("POST", PostAlerts, strings.Repeat(EveLine, 1490)).Body, `"alerts":1490`)
		if round == 1 {
			WantText(t, s.Call("POST", PostAlerts, strings.Repeat(EveLine, 10)).Body, `"alerts":10`)
		} else {
			sender, receipt := s.Stream(PostAlerts)
			must(io.WriteString(sender, strings.Repeat(EveLine, 10)))
			sender.Close()
			WantText(t, (<-receipt).Body, `"alerts":10`)
		}
		s.kill()
		editor.Wait()
		s.start()
		WantText(t, s.Call("GET", "api/v1/graphs/1/watch", "").Body, fmt.Sprintf(`"received":%d,"unmatched":0`, 1500*round), fmt.Sprintf(`"alerts":%d`, 1500*round))
	}
}

func TestStreamedAlertsShowBeforeTheRequestEnds(t *testing.T) {
	t.Parallel()
	s, b := watchStuxnet(t)
	b.upload("#upload-rules [type=file]", WriteFile(t, "rules.csv", "Node;Signature\nG;spooler\n"))
	b.click("#upload-rules button")
	b.read("#rules tbody", "spooler")

	sender, receipt := s.Stream(PostAlerts + "&year=2020&zone=UTC")
	for i, record := range []string{
		EveLine, "nonsense\n" + SnortLine,
		"[**] [1:77:1] Spooler [**]\n[Priority: 1]\n10/17-12:52:00.000000 10.0.0.1:1 -> 10.0.0.2:445\nTCP TTL:64\n\n",
		"#separator \\x09\n#path\tnotice\n#fields\tts\tnote\tmsg\n1602939180.0\tScan\tSpooler\n", "1602939181.0\tScan\tSpooler\n",
	} {
		must(io.WriteString(sender, record))
		b.read("#readings tbody", fmt.Sprint("Gedge", i+1))
	}
	sender.Close()
	WantText(t, (<-receipt).Body, `"alerts":5`, "Left out line 2")

	WantText(t, s.Call("POST", PostAlerts, SnortLine).Body, "no year")
	WantText(t, s.Call("POST", PostAlerts, "nonsense").Body, "not an alert log", "nonsense")
	WantText(t, s.Call("POST", PostAlerts+"&column=time%3DSeen&column=signature%3DWhat", "Seen,What\n1602939182,Spooler\n").Body, `"alerts":1`)
}

func TestDetectorsDecisionsFeedAGraph(t *testing.T) {
	t.Parallel()
	s, b := watchStuxnet(t)
	trained := s.Submit(QuickFusion)
	s.Trials(trained.ID)
	s.Call("POST", "api/v1/experiments/"+trained.ID+"/keep/detector?name=Night+watch", "")
	alarming, found := 0.0, s.Trials(s.Submit(`{"kind": "detect", "detector": "library:night watch"}`).ID)
	for row := range found[1:] {
		alarming += found.Number(row, "attack_windows")
	}
	b.open(s.Base + "graphs/1/watch")
	b.fill("#add-rule [name=sensor]", "Night watch")
	b.click("#add-rule button")
	b.see("#rules tbody")
	b.click("#replay-decisions button")
	b.read("#counts", fmt.Sprint(alarming, " alerts, 0 matching no rule"))
	b.read("#counts", "simulated")
}

func TestCampaignProposesAnEdgeThatMakesANewVersion(t *testing.T) {
	t.Parallel()
	s := startServer(t)
	b := signIn(t, s)
	b.open(s.Base + "graphs")
	b.click("#campaign")
	b.read("#heading", "simulated")
	b.seeRepaint(b.text(watchedGraph))
	b.read(".proposal", "Add")
	b.click(".proposal button")
	b.read("#version", "version 2 of 2")
	b.eval(`(document.querySelector("#stop")?.click(), document.querySelector("#replay .badge"))`)
}
