package server_test

import (
	"fmt"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"

	. "credence/internal/site/sitetest"
)

// take presses an offer's button, and returns the page to which that leads.
func take(who Person, offer string, files ...string) Answer {
	got := who.Send("POST", "uploads", url.Values{"offer": {offer}, "files": files}.Encode())
	if got.Status != http.StatusSeeOther {
		return got
	}
	return who.Get(strings.TrimPrefix(got.Header.Get("Location"), "/"))
}

func TestOffersLeadToTheirPages(t *testing.T) {
	s := Serve(t)
	member := s.AddPerson("Mo", "member")
	log := s.Uploaded("ids.csv", "time,signature,host\n2024-03-01T10:00:00Z,Scan,a\n2024-03-01T10:05:00Z,Login,a\n")
	table := s.Uploaded("plant.csv", "time,level\n2024-03-01T10:00:00Z,1.5\n2024-03-01T10:10:00Z,2.5\n")
	attacks := s.Uploaded("attacks.csv", "start,end\n2024-03-01T10:02:00Z,2024-03-01T10:06:00Z\n")
	bundle := s.Uploaded("run.zip", s.BundleOf(s.Finish(SmallSweepNamed("Brought along"))))
	for offer, c := range map[string]struct{ files, want []string }{
		"triage":       {[]string{log, attacks}, []string{"Triage of ids.csv, attacks.csv"}},
		"adjust-learn": {[]string{log, table}, []string{`name="logs" value="` + log}},
		"dataset":      {[]string{log, table, attacks}, []string{"plant.csv", "ids.csv", "2024-03-01 10:02:00 UTC, for 4m0s"}},
		"table":        {[]string{s.Uploaded("flows.csv", "bytes,label\n12,normal\n900,dos\n")}, []string{"Which labels are normal?"}},
		"graph":        {[]string{s.Uploaded("site/pair.csv", "from,to\nScan,Trip\n")}, []string{"Imported from pair.csv", "Trip"}},
		"bundle":       {[]string{bundle}, []string{"Brought along", "imported"}},
		"spec":         {[]string{s.Uploaded("spec.json", `{"kind": "triage", "name": "Mine", "logs": ["eve.json"]}`)}, []string{`value="Mine"`}},
	} {
		s.Expect(offer, take(member, offer, c.files...), http.StatusOK, c.want...)
	}

	s.Expect("too few rows", take(member, "baseline", table), http.StatusUnprocessableEntity, "too little normal data", `value="`+table)
	s.Expect("no such offer", take(member, "graph", log), http.StatusUnprocessableEntity, "not offered for these files", "ids.csv")
	s.Expect("a path", take(s.Owner(), "triage", WriteFile(t, "eve.json", "")), http.StatusUnprocessableEntity, "is not an upload")
	s.Expect("a lost upload", take(member, "triage", "sha256:"+strings.Repeat("0", 64)+"/old.log"), http.StatusUnprocessableEntity, "old.log")
	viewer := s.AddPerson("Vi", "viewer")
	s.Expect("a viewer", take(viewer, "triage", log), http.StatusForbidden)
	WantNoText(t, viewer.Get("").Body, `type="file"`)
}

func TestADroppedDetectorIsSavedOnce(t *testing.T) {
	s := Serve(t)
	s.Finish(`{"kind": "baseline", "name": "First", "simulate": true}`)
	saved := API[[]Item](s, http.StatusOK, "GET detectors", "")[0]
	file := s.Uploaded("Second.json", s.Call("GET", fmt.Sprint("detectors/", saved.ID, "/detector.json"), "").Body)
	for range 2 {
		s.Expect("saving", take(s.Owner(), "detector", file), http.StatusOK, "Imported from Second.json")
	}
	if all := API[[]Item](s, http.StatusOK, "GET detectors", ""); len(all) != 2 {
		t.Errorf("got %+v", all)
	}
}

func TestAFolderInThePublishedLayoutIsOneDataSet(t *testing.T) {
	s := Serve(t)
	var files []string
	for _, path := range SharedFiles(t, "../mitm/RawFiles/*/csvs/uc1_*") {
		content, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		_, below, _ := strings.Cut(filepath.ToSlash(path), "/mitm/")
		files = append(files, s.Uploaded("lab/"+below, string(content)))
	}
	s.Expect("the form", take(s.Owner(), "adjust-fusion", files...), http.StatusOK, "lab.zip")
}

func TestALaterRecordingWaitsForTheBaselineOfAnEarlier(t *testing.T) {
	s := Serve(t)
	day := func(name string, start int) string {
		text := "time,level\n"
		for row := range 100 {
			text += fmt.Sprintf("%d,%d.5\n", start+60*row, row*row%7)
		}
		return s.Uploaded(name, text)
	}
	today, normal := day("today.csv", 1_700_100_000), day("normal.csv", 1_700_000_000)
	page := s.Owner().Send("POST", "uploads", url.Values{"offer": {"check"}, "files": {today, normal}}.Encode()).Header.Get("Location")
	var body string
	Eventually(t, "the baseline", func() bool {
		body = s.Owner().Get(page[1:]).Body
		return strings.Contains(body, "Apply to today.csv")
	})
	WantText(t, body, "<h1>Baseline of normal.csv</h1>", "files="+url.QueryEscape(today))

	form := url.Values{"detector": {"library:Baseline of normal.csv"}, "files": {today}}
	page = s.Owner().Send("POST", "new/detect", form.Encode()).Header.Get("Location")
	WantText(t, s.Owner().Get(strings.TrimPrefix(page, "/")).Body, "<h1>Detection in today.csv</h1>")
}
