package e2e

import (
	"archive/zip"
	"cmp"
	"compress/gzip"
	"database/sql"
	"encoding/json"
	"fmt"
	"io/fs"
	"maps"
	"math"
	"net/http"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	. "credence/internal/site/sitetest"
)

// release holds what version 0.1.0 said about the samples that it stored. The README beside them has more.
type release struct {
	Password string
	// Tokens are by person, and Runs holds IDs by name.
	Tokens, Runs map[string]string
	// Links show the run "fusion", and a comparison.
	Links []string
	// Opened holds answers by path. Finished holds more, from after all runs were taken out of the bin and ended.
	Opened, Finished map[string]string
	Commands         []struct {
		Arguments        []string
		Printed, Windows string
	}
}

func releasedFile(name string) string { return filepath.Join("testdata", "release-0.1.0", name) }

func readRelease(t *testing.T) (r release) {
	file := must(os.Open(releasedFile("answers.json.gz")))
	defer file.Close()
	if err := json.NewDecoder(must(gzip.NewReader(file))).Decode(&r); err != nil {
		t.Fatal(err)
	}
	return r
}

func unpackReleased(t *testing.T, name string) string {
	archive, folder := must(zip.OpenReader(releasedFile(name))), t.TempDir()
	defer archive.Close()
	if err := os.CopyFS(folder, archive); err != nil {
		t.Fatal(err)
	}
	return folder
}

// serveReleased starts a server without workers on a folder whose files are old enough to be freed, were they unused.
func serveReleased(t *testing.T, folder string) *server {
	longAgo := time.Now().AddDate(-1, 0, 0)
	if err := filepath.WalkDir(folder, func(path string, _ fs.DirEntry, _ error) error { return os.Chtimes(path, longAgo, longAgo) }); err != nil {
		t.Fatal(err)
	}
	return startServerOn(t, folder, "--no-local-workers")
}

// changedSinceRelease matches the places, as "PATH PLACE", that may differ. Each is prose, or has its entry in CHANGELOG.md.
var changedSinceRelease = regexp.MustCompile(strings.Join([]string{
	`/report\S* (\.answer|\.support|.*\.(title|note|caption|label|tables|options|keepsakes))$`, // tables are compared as CSV
	`/answer\S* (\.support|.*\.title)$`,
	`\.(url|dot)$`,
	`/claims\.csv\S* \.(evidence|verdict)$`,
	`/(summary|authors|table-1)\.csv\S* \.seconds$`,
	`/watch \.rules\[\d+\]\.key$`,
	`^faults again \.threshold`, // a new run rates its sources anew
}, "|"))

func idOf(run any) string { return run.(map[string]any)["id"].(string) }

// parseAnswer gives JSON as it is, and CSV as an object of columns.
func parseAnswer(body string) (value any) {
	if json.Unmarshal([]byte(body), &value) == nil {
		// An imported run's place in the list has changed.
		if list, _ := value.(map[string]any); list["runs"] != nil {
			slices.SortFunc(list["runs"].([]any), func(a, b any) int { return cmp.Compare(idOf(a), idOf(b)) })
		}
		// A graph's advice has changed too, and gained sections.
		if page, _ := value.(map[string]any); page["sections"] != nil {
			page["sections"] = slices.DeleteFunc(page["sections"].([]any), func(s any) bool { return slices.Contains([]string{"order", "assets", "actions"}, idOf(s)) })
		}
		return value
	}
	table, columns := ReadSheet(body), map[string]any{}
	for _, name := range table[0] {
		var cells []any
		for _, cell := range table.Column(name) {
			if number, err := strconv.ParseFloat(cell, 64); err == nil && !math.IsNaN(number) && !math.IsInf(number, 0) {
				cells = append(cells, number)
			} else {
				cells = append(cells, cell)
			}
		}
		columns[name] = cells
	}
	return columns
}

// firstLosses lists where now lacks or alters something of then, once for each list. An object may gain fields.
func firstLosses(place string, then, now any, mayDiffer func(place string) bool) (losses []string) {
	if reflect.DeepEqual(then, now) || mayDiffer(place) {
		return nil
	}
	switch then := then.(type) {
	case map[string]any:
		fields, _ := now.(map[string]any)
		for _, name := range slices.Sorted(maps.Keys(then)) {
			losses = append(losses, firstLosses(place+"."+name, then[name], fields[name], mayDiffer)...)
		}
		return losses
	case []any:
		items, _ := now.([]any)
		if len(items) != len(then) {
			return []string{fmt.Sprintf("%s had %d items, and has %d", place, len(then), len(items))}
		}
		for i := 0; i < len(then) && losses == nil; i++ {
			losses = firstLosses(fmt.Sprintf("%s[%d]", place, i), then[i], items[i], mayDiffer)
		}
		return losses
	case float64:
		if number, ok := now.(float64); ok && math.Abs(number-then) <= 1e-12*max(1, math.Abs(then)) {
			return nil
		}
	default:
		if then == now {
			return nil
		}
	}
	return []string{fmt.Sprintf("%s was %.200q, and is %.200q", place, fmt.Sprint(then), fmt.Sprint(now))}
}

func wantAsReleased(t *testing.T, what, then, now string, alsoChanged ...*regexp.Regexp) {
	t.Helper()
	mayDiffer := func(place string) bool {
		return slices.ContainsFunc(append(alsoChanged, changedSinceRelease), func(changed *regexp.Regexp) bool { return changed.MatchString(place) })
	}
	for _, loss := range firstLosses(what+" ", parseAnswer(then), parseAnswer(now), mayDiffer) {
		t.Error(loss)
	}
}

// pageOf turns the API's path of a run's report or table, or of a graph's version, into that of the page or its download.
var pageOf = strings.NewReplacer("api/v1/experiments/", "runs/", "/report", "", "api/v1/graphs/", "graphs/", "/answer", "")

// wantAnswers asks again, and opens the page of each report and graph.
func (s *server) wantAnswers(answers map[string]string, alsoChanged ...*regexp.Regexp) {
	s.T.Helper()
	owner := s.Owner()
	for _, path := range slices.Sorted(maps.Keys(answers)) {
		got := s.Call("GET", path, "")
		if got.Status != http.StatusOK {
			s.T.Errorf("%s answers %d: %.300s", path, got.Status, got.Body)
			continue
		}
		wantAsReleased(s.T, path, answers[path], got.Body, alsoChanged...)
		if strings.Contains(path, "/report") || strings.Contains(path, "/answer") {
			s.Expect(pageOf.Replace(path), owner.Get(pageOf.Replace(path)), http.StatusOK, "</html>")
		}
		if table, isTable := strings.CutSuffix(pageOf.Replace(path), ".csv"); isTable && strings.Contains(path, "/tables/") {
			s.Expect(table, owner.Get(table+".tex"), http.StatusOK, `\begin`)
		}
	}
}

// answersOn returns the answers about the results of one run, as another must give them.
func (r release) answersOn(name, id string) map[string]string {
	answers := map[string]string{}
	for path, body := range r.Opened {
		if _, rest, found := strings.Cut(path, r.Runs[name]+"/"); found && rest != "links" && rest != "results.json" {
			answers["api/v1/experiments/"+id+"/"+rest] = body
		}
	}
	return answers
}

func (s *server) wantReleasedAccess(r release) {
	s.T.Helper()
	for _, name := range []string{"Ada", "Grace"} {
		s.Expect(name, s.SignedIn(s.TryPassword(name, r.Password)).Get("account"), http.StatusOK, name, "script")
		s.Expect(name, s.Request("GET", "api/v1/tokens", "", "Authorization", "Bearer "+r.Tokens[name]), http.StatusOK, "script")
	}
	s.Expect("a wrong password", s.TryPassword("Ada", r.Password+"!"), http.StatusUnauthorized)
	s.Expect("a disabled person", s.TryPassword("Gone", r.Password), http.StatusUnauthorized)
	s.Expect("their token", s.Request("GET", "api/v1/tokens", "", "Authorization", "Bearer "+r.Tokens["Gone"]), http.StatusUnauthorized)
	for _, link := range r.Links {
		s.Expect("a share link", s.Request("GET", link, ""), http.StatusOK, "</html>")
	}
	windows := "api/v1/experiments/" + r.Runs["fusion"] + "/tables/windows.csv"
	wantAsReleased(s.T, windows, r.Opened[windows], s.Request("GET", r.Links[0]+"/tables/windows.csv", "").Body)
}

// measuredTimes matches what differs when a trial runs anew.
var measuredTimes = regexp.MustCompile(`seconds$|/report\S* |/results\.json \.(rows|finished)$`)

func TestReleasedDataFolderOpensWhole(t *testing.T) {
	t.Parallel()
	r := readRelease(t)
	s := serveReleased(t, unpackReleased(t, "data.zip"))
	s.wantAnswers(r.Opened)
	s.wantReleasedAccess(r)
	owner := s.Owner()
	for page, text := range map[string]string{
		"": "</html>", "runs": "feeder 2", "bin": "Binned", "people": "Grace", "graphs/1/edit?node=C": "made-up-nvd.json", "graphs/1/edit": "Leak 0.5",
		"graphs/1/watch": "Odd login", "datasets/5": "monday-master.pcap", "detectors": "Plant",
	} {
		s.Expect(page, owner.Get(page), http.StatusOK, text)
	}

	s.flags = nil
	s.restart()
	s.Expect("resuming", s.Call("POST", "api/v1/experiments/"+r.Runs["paused"]+"/resume", ""), http.StatusOK)
	s.Expect("restoring a run", s.Call("POST", "api/v1/bin/runs/"+r.Runs["binned"]+"/restore", ""), http.StatusNoContent)
	s.Expect("restoring a graph", s.Call("POST", "api/v1/bin/graphs/3/restore", ""), http.StatusNoContent)
	s.Trials(r.Runs["paused"])
	s.Trials(r.Runs["interrupted"])
	s.wantAnswers(r.Finished, measuredTimes)
}

func TestReleasedFilesOutlastAnEmptiedBin(t *testing.T) {
	t.Parallel()
	r := readRelease(t)
	s := serveReleased(t, unpackReleased(t, "data.zip"))
	blobs := func() (count int) {
		return len(must(filepath.Glob(filepath.Join(s.Data, "blobs", strings.Repeat("?", 64)))))
	}
	archive := must(zip.OpenReader(releasedFile("data.zip")))
	defer archive.Close()
	stored := len(must(fs.Glob(archive, "blobs/*")))
	s.Expect("emptying", s.Call("POST", "api/v1/bin/empty", ""), http.StatusNoContent)
	// What the first start took for fresh uploads has had its day.
	s.kill()
	database := must(sql.Open("sqlite", filepath.Join(s.Data, "credence.db")))
	must(database.Exec(`UPDATE uploads SET uploaded_at = 0`))
	database.Close()
	s.flags = nil
	s.start()
	s.Expect("emptying a day later", s.Call("POST", "api/v1/bin/empty", ""), http.StatusNoContent)
	for _, name := range []string{"learn", "score", "detect", "faults", "sweep-of-a-graph"} {
		again := API[Run](s, http.StatusCreated, "POST experiments/"+r.Runs[name]+"/again", "").ID
		s.Trials(again)
		path := "api/v1/experiments/" + r.Runs[name] + "/trials.csv"
		wantAsReleased(t, name+" again", r.Opened[path], s.Call("GET", "api/v1/experiments/"+again+"/trials.csv", "").Body, measuredTimes)
	}
	s.wantAnswers(r.answersOn("large", r.Runs["large"]))
	// Only the binned run's samples are named by nothing else: a run names the binned graph.
	if left := blobs(); left != stored-1 {
		t.Errorf("%d of %d files are left", left, stored)
	}
}

func TestReleasedBackupOpensWhole(t *testing.T) {
	t.Parallel()
	r, folder := readRelease(t), filepath.Join(t.TempDir(), "restored")
	succeeds(t, "restore", releasedFile("backup.zip"), "--data", folder)
	s := serveReleased(t, folder)
	// The selections are asked of the data folder.
	maps.DeleteFunc(r.Opened, func(path, _ string) bool {
		return strings.Contains(path, "experiments/") && strings.Contains(path, "?")
	})
	s.wantAnswers(r.Opened)
	s.wantReleasedAccess(r)
}

func TestReleasedBundlesOpenWhole(t *testing.T) {
	t.Parallel()
	r, s := readRelease(t), startServer(t)
	for _, name := range []string{"learn", "fusion", "detect", "large"} {
		imported := s.ImportBundle(string(must(os.ReadFile(releasedFile(name + ".bundle.zip"))))).ID
		s.wantAnswers(r.answersOn(name, imported))
		s.Trials(API[Run](s, http.StatusCreated, "POST experiments/"+imported+"/again", "").ID)
	}
}

func TestReleasedGraphsManifestsAndDetectorsOpenWhole(t *testing.T) {
	r := readRelease(t)
	t.Chdir(unpackReleased(t, "files.zip"))
	for _, c := range r.Commands {
		printed, messages, err := tryCommand(t, c.Arguments...)
		if err != nil {
			t.Errorf("credence %v: %v\n%s", c.Arguments, err, messages)
			continue
		}
		wantAsReleased(t, fmt.Sprint(c.Arguments), c.Printed, printed)
		if c.Windows != "" {
			wantAsReleased(t, fmt.Sprint(c.Arguments, " windows"), c.Windows, string(must(os.ReadFile("windows.csv"))))
		}
	}
}
