package e2e

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"credence/internal/format/capture"
	"credence/internal/format/testbedfile"
	"credence/internal/sharedtest"

	. "credence/internal/site/sitetest"
)

// newDataset opens the editor of a new data set, and returns its path.
func newDataset(s *server, b *browser) string {
	b.open(s.Base + "datasets")
	b.fill("#create [name=name]", "Our <lab>")
	b.click("#create button")
	b.read("#editor h1", "Our <lab>")
	return strings.TrimPrefix(b.location(), s.Base)
}

// settled waits until no edit is on its way.
func (b *browser) settled() {
	b.t.Helper()
	b.eval(`!document.querySelector(".htmx-request, .htmx-settling")`)
}

func (b *browser) addFiles(scenario, location string, files ...string) {
	b.t.Helper()
	b.fill(scenario+" .new [name=location]", location)
	b.upload(scenario+" .new [type=file]", files...)
	b.read(scenario+" .locations", filepath.Base(files[len(files)-1]))
	b.settled()
}

func (b *browser) markAttack(scenario, start, end string) {
	b.t.Helper()
	b.fill(scenario+" .mark [name=start]", start)
	b.fill(scenario+" .mark [name=end]", end)
	b.click(scenario + " .mark button")
}

func TestImportedCapturesAndAlertsAreEvaluated(t *testing.T) {
	t.Parallel()
	mitm := must(filepath.Abs(sharedtest.Path(t, "mitm")))
	s := startServer(t)
	b := signIn(t, s)
	newDataset(s, b)
	b.click("#add-scenario button")
	for i, useCase := range []string{"UC2", "UC3"} {
		scenario := fmt.Sprint("#scenario-", i+1)
		for _, location := range []string{"master", "DS"} {
			b.addFiles(scenario, location, filepath.Join(mitm, "RawFiles", location, "Raw", useCase+"_"+location+"_5OS_poll60_dnp3_arp.json"))
		}
		b.addFiles(scenario, "", filepath.Join(mitm, "RawFiles", "snort", useCase+"_PyDNP3_CORE_Snort_5_OS_60_1017"))
		b.read(scenario+" [data-kind=capture]", " messages")
		b.read(scenario+" [data-kind=alerts] .note", "2020")
		b.see(scenario + " " + drawnCurves)
		b.read("#readiness", "mark its attacks")

		adversary := must(os.Open(filepath.Join(mitm, "Adversary", useCase+"_PyDNP3_CORE_Adversary_5_OS_60_dnp3.json")))
		first, last, err := capture.Span(t.Context(), "adversary", adversary)
		if adversary.Close(); err != nil {
			t.Fatal(err)
		}
		b.markAttack(scenario, first.Format(time.RFC3339Nano), last.Format(time.RFC3339Nano))
		b.see(scenario + " .attack")
	}
	b.open(b.location())
	if said := b.text("#readiness"); !strings.Contains(said, "Ready") {
		t.Fatal(said)
	}
	b.click("#run-fusion")
	b.click("#submit")
	b.see(finished)
	b.read("#table-baselines", "Only master")
	b.see("#inspect " + drawnCurves)
}

func TestImportRefusesBadInputAndKeepsTheRest(t *testing.T) {
	t.Parallel()
	folder := t.TempDir()
	write := func(name, content string) string {
		path := filepath.Join(folder, name)
		if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
		return path
	}
	s := startServer(t)
	b := signIn(t, s)
	path := newDataset(s, b)
	const scenario = "#scenario-1"
	b.addFiles(scenario, "relay", write("photo.pcap", "\x89PNG\x00\x01\x02"),
		write("relay.csv", "time,packets,volts\n2024-03-05 14:00:00,12,230\n2024-03-05 14:10:00,40,210\n"))
	b.read(".refused", "photo.pcap")

	b.fill(".mark [name=start]", "half typed")
	b.fill("[name=offset]", "soon")
	b.read(".settings .problem", "not a duration")
	b.fill("[name=offset]", "-90s")
	b.read(".file", "13:58:30")
	b.eval(`document.querySelector(".mark [name=start]").value === "half typed"`)
	b.fill(`[name=column]:has([value="physical:volts"])`, "physical:volts")
	b.read(".settings summary", "1 physical")

	b.markAttack(scenario, "2024-03-05 14:05", "2024-03-05 14:01")
	b.read(".mark .problem", "before the start")
	b.markAttack(scenario, "2024-03-06 14:01", "2024-03-06 14:05")
	b.read("#readiness", "outside the recording")
	b.click(".attack button")
	b.click("[name=calm]")
	b.eval(`!document.querySelector("#readiness").textContent.includes("mark its attacks")`)
	b.settled()
	b.fill(".rename [name=name]", "Quiet day")
	b.see(`[hx-confirm*="Quiet day"]`)

	got := Decode[testbedfile.Manifest](t, s.Call("GET", path+"/manifest.json", ""), http.StatusOK).Scenarios[0]
	if got.Name != "Quiet day" || got.Attacks == nil || len(got.Attacks) > 0 || len(got.Files) != 1 {
		t.Fatalf("got %+v", got)
	}
	if file := got.Files[0]; file.Location != "relay" || time.Duration(file.Offset) != -90*time.Second || fmt.Sprint(file.Physical) != "[volts]" {
		t.Errorf("got %+v", file)
	}
}
