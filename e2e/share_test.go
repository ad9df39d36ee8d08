package e2e

import (
	"fmt"
	"math/rand/v2"
	"net/http"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/gorilla/websocket"
)

func smallSweepNamed(name string) string {
	return fmt.Sprintf(`{"kind": "learning-sweep", "name": %q, "learners": ["k2"], "repeats": 2}`, name)
}

func (s *server) finish(spec string) string {
	id := s.submit(spec).ID
	s.trials(id)
	return id
}

// share returns a new link's path, and the path that revokes it.
func (s *server) share(ids ...string) (path, revoke string) {
	link := decode[linkOrToken](s.t, s.call("POST", "api/v1/links", `{"runs": ["`+strings.Join(ids, `", "`)+`"]}`), http.StatusCreated)
	return strings.TrimPrefix(link.URL, s.base), fmt.Sprint("api/v1/links/", link.ID)
}

func (s *server) uploaded(name, content string) string {
	return decode[struct{ Input string }](s.t, s.call("POST", "api/v1/uploads?name="+name, content), http.StatusCreated).Input
}

func wantNoText(t *testing.T, got string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if at := strings.Index(got, part); at >= 0 {
			t.Errorf("want no %q in: %.300s", part, got[max(at-100, 0):])
		}
	}
}

var pageAddress = regexp.MustCompile(`<(?:a|input|select)\s[^>]*?(?:href|hx-get)="([^"]*)"`)

// openShared returns a link's page, which must lead nowhere but below the link.
func (s *server) openShared(path, query string) string {
	s.t.Helper()
	page := s.stranger().get(path + query)
	s.expect(path, page, http.StatusOK)
	if policy := page.header.Get("Referrer-Policy"); policy != "no-referrer" {
		s.t.Errorf("the referrer policy is %q", policy)
	}
	wantNoText(s.t, page.body, "<button", "<form", "Ran on", s.data)
	for _, address := range pageAddress.FindAllStringSubmatch(page.body, -1) {
		if !strings.HasPrefix(address[1], path) {
			s.t.Errorf("the page leads to %s", address[1])
		}
	}
	return page.body
}

func TestLinkOpensItsRunsAndNothingElse(t *testing.T) {
	s := startServer(t)
	first, second, private := s.finish(smallSweepNamed("First")), s.finish(smallSweepNamed("Follow-up")), s.finish(smallSweepNamed("Private"))
	s.expect("notes", s.call("PATCH", "api/v1/experiments/"+first, `{"remarks": "Private remark"}`), http.StatusOK)
	wantText(t, s.call("GET", "runs/"+first, "").body, "Ran on", "Private remark")
	one, revokeOne := s.share(first)
	both, _ := s.share(first, second)
	guest, others := s.stranger(), "?run="+private+"&run="+second+"&id="+private

	wantText(t, s.openShared(one, ""), "First")
	wantNoText(t, s.openShared(one, others), "Private", "Follow-up")
	wantText(t, s.openShared(both, ""), "First", "Follow-up")
	wantNoText(t, s.openShared(both, others), "Private")
	wantNoText(t, s.call("GET", "runs/"+first, "").body, "shared/")
	for _, file := range []string{"/tables/trials.csv", "/tables/trials.tex", "/spec.json", "/results.json"} {
		if got := guest.get(one + file); got.status != http.StatusOK || got.body != s.call("GET", "runs/"+first+file, "").body {
			t.Errorf("%s: got %d %.200s", file, got.status, got.body)
		}
	}
	s.expect("a comparison's table", guest.get(both+"/tables/differences.csv"), http.StatusOK)
	for _, path := range []string{one + "/bundle.zip", one + "x", both + "/spec.json", "shared/" + first} {
		if got := guest.get(path); got.status < http.StatusBadRequest {
			t.Errorf("%s: got %d", path, got.status)
		}
	}
	token := strings.TrimPrefix(one, "shared/")
	s.expect("the link as a token", person{s: s, token: token}.call("GET", "experiments/"+first, ""), http.StatusUnauthorized)
	for _, file := range []string{"/credence.db", "/credence.db-wal"} {
		wantNoText(t, string(must(os.ReadFile(s.data+file))), token)
	}
	if links := decode[[]linkOrToken](t, s.call("GET", "api/v1/experiments/"+first+"/links", ""), http.StatusOK); len(links) != 2 || links[0].URL != "" {
		t.Errorf("got %+v", links)
	}

	s.expect("revoking", s.call("DELETE", revokeOne, ""), http.StatusNoContent)
	s.expect("a revoked link", guest.get(one), http.StatusNotFound, "revoked")
	s.expect("its table", guest.get(one+"/tables/trials.csv"), http.StatusNotFound)
	s.openShared(both, "")
	s.expect("deleting", s.call("DELETE", "api/v1/experiments/"+second, ""), http.StatusNoContent)
	s.expect("a link to a run in the bin", guest.get(both), http.StatusNotFound)
}

func TestRevokingEndsLiveUpdates(t *testing.T) {
	s := startServer(t, "--threads", "1")
	id := s.submit(`{"kind": "learning-sweep", "learners": ["mcmc"], "repeats": 5000}`).ID
	s.expect("the bundle of a run in progress", s.call("GET", "runs/"+id+"/bundle.zip", ""), http.StatusUnprocessableEntity, "has not ended")
	path, revoke := s.share(id)
	socket, response, err := websocket.DefaultDialer.Dial("ws://"+s.addr+"/"+path+"/live", nil)
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	defer socket.Close()
	awaitFrame(t, socket, path+"/tables/trials.csv", true)
	s.call("DELETE", revoke, "")
	for err == nil {
		_, _, err = socket.ReadMessage()
	}
	if state := s.progress(id); !websocket.IsUnexpectedCloseError(err) || state.Done == state.Total {
		t.Errorf("the updates ended with %v, at %+v", err, state)
	}

	s.call("POST", "api/v1/experiments/"+id+"/cancel", "")
	moved, original := s.importBundle(s.bundleOf(id)), s.progress(id)
	if moved.Status != "cancelled" || moved.Done != original.Done || moved.Total != original.Total {
		t.Errorf("%+v was imported as %+v", original, moved)
	}
}

func (s *server) bundleOf(id string) string {
	got := s.call("GET", "api/v1/experiments/"+id+"/bundle.zip", "")
	s.expect("the bundle", got, http.StatusOK)
	return got.body
}

func (s *server) importBundle(bundle string) run {
	return decode[run](s.t, s.call("POST", "api/v1/bundles", bundle), http.StatusCreated)
}

// uploadedTestbed returns a manifest that names uploads, as a data set does.
func (s *server) uploadedTestbed() string {
	noise, start := rand.New(rand.NewPCG(1, 2)), time.Date(2024, 3, 4, 12, 0, 0, 0, time.UTC)
	var scenarios []string
	for day := range 3 {
		var files []string
		for _, location := range []string{"master", "relay"} {
			table := "time,packets,delay\n"
			for second := 0; second < 900; second += 3 {
				table += fmt.Sprintf("%s,%f,%f\n", start.Add(time.Duration(second)*time.Second).Format(time.RFC3339),
					noise.NormFloat64()+float64(second/300%2*2), noise.Float64())
			}
			files = append(files, fmt.Sprintf(`{"path": %q, "location": %q}`, s.uploaded(location+".csv", table), location))
		}
		scenarios = append(scenarios, fmt.Sprintf(`{"name": "day %d", "files": [%s],
			"attacks": [{"start": "2024-03-04T12:05:00Z", "end": "2024-03-04T12:10:00Z"}]}`, day, strings.Join(files, ",")))
	}
	return s.uploaded("manifest.json", `{"scenarios": [`+strings.Join(scenarios, ",")+`]}`)
}

func TestBundlesRerunToTheSameNumbersElsewhere(t *testing.T) {
	from, to := startServer(t, "--threads", "2"), startServer(t, "--threads", "1")
	for _, spec := range []string{smallSweepNamed("Sweep"), `{"kind": "fusion", "classifiers": "dt", "dataset": "` + from.uploadedTestbed() + `"}`} {
		id := from.finish(spec)
		moved := to.importBundle(from.bundleOf(id)).ID
		if got, want := to.call("GET", "runs/"+moved+"/results.json", "").body, from.call("GET", "runs/"+id+"/results.json", "").body; got != want {
			t.Errorf("the import has\n%.2000s\nand the original\n%.2000s", got, want)
		}
		to.expect("the imported run", to.call("GET", "runs/"+moved, ""), http.StatusOK, ">imported<", `id="inspect"`)
		again := decode[run](t, to.call("POST", "api/v1/experiments/"+moved+"/again", ""), http.StatusCreated).ID
		if got, want := to.trials(again).timeless(), from.trials(id).timeless(); got != want {
			t.Errorf("the rerun has\n%s\nand the original\n%s", got, want)
		}
		to.expect("the verdict", to.call("GET", "api/v1/experiments/"+again+"/agreement", ""), http.StatusOK, `"same":true`)
	}
}

func TestShareImportAndRunAgainInABrowser(t *testing.T) {
	s := startServer(t)
	// With another seed in its spec, the bundle's results cannot be repeated.
	file := altered(t, writeFile(t, "run.zip", s.bundleOf(s.finish(smallSweepNamed("Sweep")))), func(name, content string) (string, string) {
		return "repacked/" + name, strings.Replace(content, `"seed": 1,`, `"seed": 2,`, 1)
	})
	b := signIn(t, s)
	b.open(s.base + "import")
	b.upload("#import [type=file]", file)
	b.click("#import button")
	b.see(".badge.imported")
	b.click("#again")
	b.read("#agreement", "The numbers differ")
	b.click("#again")
	b.read("#agreement", "The numbers are the same")

	b.click("#share")
	b.fill("#make-link [name=label]", "Reviewer <2>")
	b.click("#make-link button")
	b.read("#links", "Reviewer <2>")
	link, sharePage := b.text("#new-link"), b.location()
	b.open(link)
	b.see(drawnGraph)
	b.click("#table-trials th a")
	b.eval(`location.pathname.startsWith("/shared/") && location.search && !document.querySelector("#agreement, #share, #account")`)
	b.open(sharePage)
	b.eval(`window.confirm = () => true`)
	b.click(".revoke")
	b.read("#links", "There are none")
	b.open(link)
	b.read("main", "revoked")
}

func TestBadBundlesNameTheCauseAndLeaveNothing(t *testing.T) {
	from, to := startServer(t), startServer(t)
	input := from.uploaded("samples.csv", "a,b\n"+strings.Repeat("0,0\n1,1\n1,0\n", 20))
	whole := from.bundleOf(from.finish(`{"kind": "learn", "learners": ["k2"], "samples": "` + input + `"}`))
	changed := func(old, replacement string) string {
		return string(must(os.ReadFile(altered(t, writeFile(t, "run.zip", whole), func(name, content string) (string, string) {
			return strings.Replace(name, old, replacement, 1), strings.Replace(content, old, replacement, 1)
		}))))
	}
	for cause, bundle := range map[string]string{
		"not a whole zip":                       whole[:len(whole)/2],
		"a path that leads out of it":           changed("inputs/", "../"),
		"has no bundle.json":                    changed("bundle.json", "other.json"),
		"trials.jsonl is missing":               changed("trials.jsonl", "other.jsonl"),
		"format 3; this one reads up to 2":      changed(`"format": 2`, `"format": 3`),
		"a newer Credence made this run":        changed(`"kind_version": `, `"kind_version": 9`),
		"trials.jsonl: it does not match":       changed(`"number":1`, `"number":2`),
		input[7:71] + ": it does not match":     changed("1,0\n", "1,1\n"),
		"holds 1 of its 2 trials":               changed(`"trials": 1,`, `"trials": 2,`),
		"a run has 1 to 100000":                 changed(`"trials": 1,`, `"trials": 100001,`),
		"bundle.json is past its limit":         changed(`"format"`, strings.Repeat(" ", 17<<20)+`"format"`),
		"which is not in the bundle":            changed(input, writeFile(t, "samples.csv", "a,b\n")),
		"a row does not fit the trial and the ": changed(`"name": "edges",`, `"name": "x"}, {"name": "edges",`),
	} {
		to.expect(cause, to.call("POST", "api/v1/bundles", bundle), http.StatusUnprocessableEntity, cause)
	}
	wantText(t, to.call("GET", "runs", "").body, "No runs")
	if blobs := must(os.ReadDir(to.data + "/blobs")); len(blobs) != 1 {
		t.Errorf("left behind: %v", blobs)
	}
	wantNoFiles(t, to.data+"/blobs/incoming")
}

func TestMarkupAndFormulasInNamesStayText(t *testing.T) {
	const name, formula, markup = `=1+1 <script>alert(1)</script> \input{x}`, `=SUM(A1)`, `<img src=x>\input{x}`
	s := startServer(t)
	input := s.uploaded("samples.csv", formula+","+markup+"\n"+strings.Repeat("0,0\n1,1\n", 50)+"1,0\n")
	original := s.finish(fmt.Sprintf(`{"kind": "learn", "name": %q, "learners": ["k2"], "samples": %q}`, name, input))
	id := s.importBundle(s.bundleOf(original)).ID
	one, _ := s.share(id)
	both, _ := s.share(id, original)
	for _, path := range []string{"runs/" + id, "share?run=" + id, one, both} {
		page := s.call("GET", path, "")
		s.expect(path, page, http.StatusOK, name)
		wantNoText(t, page.body, "<script>alert", "<img src=x")
	}
	for _, path := range []string{"runs/" + id, one} {
		if edge := readSheet(s.call("GET", path+"/tables/edges.csv", "").body)[1]; !slices.Contains(edge, "'"+formula) || !slices.Contains(edge, markup) {
			t.Errorf("the edge is %q", edge)
		}
		wantText(t, s.call("GET", path+"/tables/edges.tex", "").body, `\textless{}img src=x\textgreater{}\textbackslash{}input\{x\}`)
		results := s.call("GET", path+"/results.json", "")
		got := decode[struct{ Name string }](t, results, http.StatusOK).Name
		if got != name || !strings.HasPrefix(results.header.Get("Content-Type"), "application/json") {
			t.Errorf("got %q as %s", got, results.header.Get("Content-Type"))
		}
	}
}
