package e2e

import (
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync"
	"testing"
)

const (
	watchedGraph = "#posteriors credence-graph svg"
	postAlerts   = "api/v1/graphs/1/alerts?sensor=edge"
	snortLine    = "10/17-12:50:12.262751 [**] [1:77:1] Spooler exploit [**] [Priority: 1] {TCP} 10.0.0.1:1 -> 10.0.0.2:445\n"
	eveLine      = `{"timestamp":"2020-10-17T12:51:00+0000","event_type":"alert","dest_ip":"10.0.0.2",` +
		`"alert":{"signature_id":77,"signature":"<b>Spooler</b>"}}` + "\n"
)

func watchStuxnet(t *testing.T) (*server, *browser) {
	s := startServer(t)
	b := signIn(t, s)
	b.open(s.base + "graphs")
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
	s, b := watchStuxnet(t)
	prior := b.text(watchedGraph)
	b.fill("#add-rule [name=node]", "G")
	b.fill("#add-rule [name=signature]", "1:77")
	b.click("#add-rule button")
	b.read("#rules tbody", "1:77")

	b.upload("#replay-log [type=file]", writeFile(t, "fast.log", snortLine+strings.ReplaceAll(snortLine, ":77:", ":78:")))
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

	wantText(t, s.call("POST", postAlerts, eveLine).body, `"alerts":1`)
	s.restart()
	b.open(s.base + "graphs/1/watch")
	b.read("#readings tbody", "edge, ids")
	b.read("#latest", "<b>Spooler</b>")

	b.click("#rules tbody button")
	b.read("#counts", "3 alerts, 3 matching no rule")
	b.eval(`window.confirm = () => true`)
	b.click("#afresh")
	b.read("#received", "0 alerts")
	s.restart()
	wantText(t, s.call("GET", "graphs/1/watch", "").body, ">0 alerts<")
}

func TestAttackersComeApartAndAChosenOneStays(t *testing.T) {
	s, b := watchStuxnet(t)
	s.call("POST", "api/v1/graphs/1/watch/rules", `[{"node":"G","signature":"\"Scan\"","reliability":0.9},{"node":"D","signature":"exploit"}]`)
	s.call("POST", postAlerts, "time,signature,source,destination\n"+
		"2020-10-17T12:00:00Z,Scan,10.9.0.1,plc\n2020-10-17T12:01:00Z,Exploit,10.9.0.1,plc\n2020-10-17T12:02:00Z,Scan,<i>&#,hmi\n")
	s.call("POST", postAlerts, "time,signature,source,destination\n2020-10-17T11:00:00Z,Scan,10.9.0.3,plc\n")
	b.read("#episodes tbody", "10.9.0.3")
	b.read("#shown", "2020-10-17 12:00:00 to 12:01:00 UTC, from 10.9.0.1")

	gravest := b.text(watchedGraph)
	b.click("#episodes tbody tr:nth-child(2) a")
	b.read("#shown", "from <i>&#")
	b.seeRepaint(gravest)
	s.call("POST", postAlerts, "time,signature,source,destination\n2020-10-17T12:03:00Z,Scan,<i>&#,hmi\n")
	b.read("#readings tbody", "Gedge2")
	_, query, _ := strings.Cut(b.location(), "?")
	s.restart()
	b.open(s.base + "graphs/1/watch?" + query)
	b.read("#episodes [aria-current]", "<i>&#")
	wantText(t, s.call("GET", "api/v1/graphs/1/watch?"+query, "").body, `"episode":{"id":"20201017T120200Z-`, `"nodes":["G","D"]`)
	wantText(t, s.call("GET", "api/v1/graphs/1/watch?episode=gone", "").body, "no episode that is kept")

	b.click("#follow a")
	b.read("#shown", "from 10.9.0.1")
	b.open(s.base + "graphs/1/watch?episode=gone")
	b.read("#answer", "no longer kept")
}

func TestAnsweredAlertsSurviveAKillDuringRuleEdits(t *testing.T) {
	s := startServer(t)
	s.call("POST", "api/v1/graphs", `{"format": 1, "nodes": [{"name": "G", "gate": "entry", "leak": 0.1}]}`)
	rules := make([]string, 9000)
	for i := range rules {
		rules[i] = fmt.Sprintf(`{"node":"G","signature":"1:%d"}`, i)
	}
	wantText(t, s.call("POST", "api/v1/graphs/1/watch/rules", "["+strings.Join(rules, ",")+"]").body, `"1:8999"`)
	var editor sync.WaitGroup
	for round := 1; round <= 2; round++ {
		editor.Go(func() {
			for edits := range 1000 {
				edit := must(http.NewRequestWithContext(t.Context(), http.MethodPut, fmt.Sprintf("%sapi/v1/graphs/1/watch/gap?gap=%dm", s.base, edits+1), nil))
				edit.Header.Set("Authorization", "Bearer "+ownerToken)
				response, err := http.DefaultClient.Do(edit)
				if err != nil {
					return
				}
				response.Body.Close()
			}
		})
		wantText(t, s.call("POST", postAlerts, strings.Repeat(eveLine, 1490)).body, `"alerts":1490`)
		if round == 1 {
			wantText(t, s.call("POST", postAlerts, strings.Repeat(eveLine, 10)).body, `"alerts":10`)
		} else {
			sender, receipt := s.openStream(postAlerts)
			must(io.WriteString(sender, strings.Repeat(eveLine, 10)))
			sender.Close()
			wantText(t, <-receipt, `"alerts":10`)
		}
		s.kill()
		editor.Wait()
		s.start()
		wantText(t, s.call("GET", "api/v1/graphs/1/watch", "").body, fmt.Sprintf(`"received":%d,"unmatched":0`, 1500*round), fmt.Sprintf(`"alerts":%d`, 1500*round))
	}
}

func TestAPostedLogIsTakenWholeOrNotAtAll(t *testing.T) {
	s := startServer(t)
	s.call("POST", "api/v1/graphs", `{"format": 1, "nodes": [{"name": "G", "gate": "entry", "leak": 0.1}]}`)
	wantText(t, s.call("POST", postAlerts, strings.Repeat(eveLine, 25_000)+snortLine).body, "no year")
	wantText(t, s.call("POST", postAlerts, strings.Repeat(eveLine, 25_000)+"nonsense\n").body, `"alerts":25000`, "Left out line 25001")
	wantText(t, s.call("POST", "api/v1/graphs/1/watch/rules", `[{"node":"G","signature":" "}]`).body, "give a signature")
	wantText(t, s.call("GET", "api/v1/graphs/1/watch", "").body, `"received":25000`)
}

// openStream starts a chunked POST, whose answer comes once the sender is closed.
func (s *server) openStream(path string) (io.WriteCloser, <-chan string) {
	body, sensor := io.Pipe()
	request := must(http.NewRequestWithContext(s.t.Context(), http.MethodPost, s.base+path, body))
	request.Header.Set("Authorization", "Bearer "+ownerToken)
	receipt := make(chan string, 1)
	go func() {
		response, err := http.DefaultClient.Do(request)
		if err != nil {
			receipt <- err.Error()
			return
		}
		defer response.Body.Close()
		receipt <- string(must(io.ReadAll(response.Body)))
	}()
	return sensor, receipt
}

func TestStreamedAlertsShowBeforeTheRequestEnds(t *testing.T) {
	s, b := watchStuxnet(t)
	b.upload("#upload-rules [type=file]", writeFile(t, "rules.csv", "Node;Signature\nG;spooler\n"))
	b.click("#upload-rules button")
	b.read("#rules tbody", "spooler")

	sender, receipt := s.openStream(postAlerts + "&year=2020&zone=UTC")
	for i, record := range []string{
		eveLine, "nonsense\n" + snortLine,
		"[**] [1:77:1] Spooler [**]\n[Priority: 1]\n10/17-12:52:00.000000 10.0.0.1:1 -> 10.0.0.2:445\nTCP TTL:64\n\n",
		"#separator \\x09\n#path\tnotice\n#fields\tts\tnote\tmsg\n1602939180.0\tScan\tSpooler\n", "1602939181.0\tScan\tSpooler\n",
	} {
		must(io.WriteString(sender, record))
		b.read("#readings tbody", fmt.Sprint("Gedge", i+1))
	}
	sender.Close()
	wantText(t, <-receipt, `"alerts":5`, "Left out line 2")

	wantText(t, s.call("POST", postAlerts, snortLine).body, "no year")
	wantText(t, s.call("POST", postAlerts, "nonsense").body, "not an alert log", "nonsense")
	wantText(t, s.call("POST", postAlerts+"&column=time%3DSeen&column=signature%3DWhat", "Seen,What\n1602939182,Spooler\n").body, `"alerts":1`)
}

func TestDetectorsDecisionsFeedAGraph(t *testing.T) {
	s, b := watchStuxnet(t)
	trained := s.submit(quickFusion)
	s.trials(trained.ID)
	s.call("POST", "api/v1/experiments/"+trained.ID+"/keep/detector?name=Night+watch", "")
	alarming, found := 0.0, s.trials(s.submit(`{"kind": "detect", "detector": "library:night watch"}`).ID)
	for row := range found[1:] {
		alarming += found.number(row, "attack_windows")
	}
	b.open(s.base + "graphs/1/watch")
	b.fill("#add-rule [name=sensor]", "Night watch")
	b.click("#add-rule button")
	b.see("#rules tbody")
	b.click("#replay-decisions button")
	b.read("#counts", fmt.Sprint(alarming, " alerts, 0 matching no rule"))
	b.read("#counts", "simulated")
}

func TestCampaignProposesAnEdgeThatMakesANewVersion(t *testing.T) {
	s := startServer(t)
	b := signIn(t, s)
	b.open(s.base + "graphs")
	b.click("#campaign")
	b.read("#heading", "simulated")
	b.seeRepaint(b.text(watchedGraph))
	b.read(".proposal", "Add")
	b.click(".proposal button")
	b.read("#version", "version 2 of 2")
	b.eval(`(document.querySelector("#stop")?.click(), document.querySelector("#replay .badge"))`)
}
