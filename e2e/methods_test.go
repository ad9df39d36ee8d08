package e2e

import (
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	. "credence/internal/site/sitetest"
)

// asMethod makes the test binary a user's method.
const asMethod = "as-method"

// actAsMethod is a learner that joins columns which mostly agree, or a classifier that looks up the share of attacks by one feature.
func actAsMethod(files []string) {
	if _, leaked := os.LookupEnv("CREDENCE_TOKEN"); leaked {
		panic("the token reached a method")
	}
	given := ReadSheet(string(must(os.ReadFile(files[0]))))
	if len(files) == 1 {
		least := must(strconv.ParseFloat(os.Getenv("CREDENCE_SETTING_AGREEMENT"), 64))
		fmt.Println("from,to")
		for to := 1; to < len(given[0]); to++ {
			unlike := slices.DeleteFunc(slices.Clone(given[1:]), func(row []string) bool { return row[to-1] == row[to] })
			if 1-float64(len(unlike))/float64(len(given)) > least {
				fmt.Printf("%q,%q\n", given[0][to-1], given[0][to])
			}
		}
		return
	}
	column := slices.Index(given[0], os.Getenv("CREDENCE_SETTING_FEATURE"))
	attacks, rows := map[string]float64{}, map[string]float64{}
	for _, row := range given[1:] {
		attacks[row[max(column, 0)]] += must(strconv.ParseFloat(row[len(row)-1], 64))
		rows[row[max(column, 0)]]++
	}
	scores := []string{"score"}
	for _, row := range ReadSheet(string(must(os.ReadFile(files[1]))))[1:] {
		scores = append(scores, fmt.Sprint(attacks[row[max(column, 0)]]/(1+rows[row[max(column, 0)]])))
	}
	fmt.Println(strings.Join(scores, "\n"))
}

func methodsFile(t *testing.T) string {
	command := must(json.Marshal([]string{must(filepath.Abs(os.Args[0])), asMethod}))
	return WriteFile(t, "methods.json", fmt.Sprintf(`{
		"learners": [{"name": "Chain", "version": 2, "command": %s, "settings": {"agreement": 0.8}}],
		"classifiers": [{"name": "lookup", "command": %[1]s, "settings": {"feature": "first"}}]}`, command))
}

const ownSweep = `{"kind": "learning-sweep", "learners": ["k2", "chain"], "chain.agreement": [0.7, 2], "nodes": 5, "max_parents": 1, "repeats": 3}`

func TestOwnMethodsWaitForAWorkerThatHasThem(t *testing.T) {
	t.Parallel()
	methods := methodsFile(t)
	s, ticket := startWithoutWorkers(t)
	s.Expect("an unknown method", s.Call("POST", "api/v1/experiments", ownSweep), http.StatusUnprocessableEntity, "learners", "--methods")
	leave := startWorker(t, "able", ticket, "--methods", methods)
	Eventually(t, "the worker", func() bool { return strings.Contains(s.Call("GET", "workers", "").Body, "Chain (2)") })
	leave()
	startWorker(t, "plain", ticket)
	id := s.Submit(ownSweep).ID
	s.Await(id, func(r Run) bool { return r.Done == 3 })
	b := signIn(t, s)
	b.open(s.Base + "runs/" + id)
	b.read("#no-worker", "No connected worker has the learner Chain, version 2")

	startWorker(t, "able", ticket, "--methods", methods)
	trials := s.Trials(id)
	here := command(t, "run", WriteFile(t, "spec.json", ownSweep), "--methods", methods)
	if here.Timeless() != trials.Timeless() || slices.Max(trials.Column("error")) != "" {
		t.Errorf("the command gives %q, and the workers %q", here, trials)
	}
	if got := trials.Column("settings")[:3]; !slices.Equal(got, []string{"", "agreement=0.7", "agreement=2"}) || trials.Column("method_version")[1] != "2" {
		t.Errorf("the first trials are %q", trials[:4])
	}
	b.read("#answer", "paired by graph")
	b.read("#settings", "SHD by chain's agreement")
	b.read("#table-summary", "with start-up")

	API[Item](s, http.StatusCreated, "POST datasets?name=Lab", s.UploadedTestbed())
	b.open(s.Base + "datasets/1/run/fusion")
	b.click(`[name=classifiers][value=lookup]`)
	b.click(`[name=classifiers][value=rf]`)
	b.click(`[name=classifiers][value=gnb]`)
	b.click(`[name=rules][value=adaptive]`)
	b.click(`[name=rules][value=dempster]`)
	b.press("#submit")
	b.see(finished)
	b.read("#answer", "lookup")
	b.read("#answer", "Scenario by scenario the difference is")
}

func TestNoMemberOrBundleNamesACommand(t *testing.T) {
	t.Parallel()
	witness := filepath.Join(t.TempDir(), "ran")
	lab, home := startServer(t), startServer(t, "--methods", methodsFile(t))
	member, touch := home.AddPerson("Ada", "member"), fmt.Sprintf(`["touch", %q]`, witness)
	upload := Decode[struct{ Input string }](t, member.Call("POST", "uploads?name=methods.json",
		`{"learners": [{"name": "mine", "command": `+touch+`}]}`), http.StatusCreated)
	for _, fields := range []string{
		`"learners": "touch"`, `"learners": "/bin/sh"`, `"learners": [{"name": "mine", "command": ` + touch + `}]`, `"command": ` + touch,
		`"learners": "mine", "methods": "` + upload.Input + `"`, `"learners": "chain", "chain.command": ` + touch,
		`"learners": "chain", "chain.agreement": "$(touch ` + witness + `)"`, `"learners": "chain", "chain.path": "."`,
	} {
		home.Expect(fields, member.Call("POST", "experiments", `{"kind": "learning-sweep", `+fields+`}`), http.StatusUnprocessableEntity)
	}

	id := home.Finish(ownSweep)
	bundle := home.Call("GET", "api/v1/experiments/"+id+"/bundle.zip", "").Body
	imported := Decode[Run](t, lab.Call("POST", "api/v1/bundles", bundle), http.StatusCreated).ID
	WantText(t, lab.Call("GET", "runs/"+imported, "").Body, "Chain (agreement=0.7)", "version 2, agreement=0.7 or 2")
	lab.Expect("running it again", lab.Call("POST", "api/v1/experiments/"+imported+"/again", ""), http.StatusUnprocessableEntity, "--methods")
	if _, err := os.Stat(witness); err == nil {
		t.Error("a command was run")
	}
}

func TestASweepsCaseCanBeLearnedByHand(t *testing.T) {
	t.Parallel()
	s := startServer(t)
	id := s.Submit(`{"kind": "learning-sweep", "learners": "k2", "order": "true", "nodes": 6, "max_parents": 2, "seed": [5, 6], "repeats": 1}`).ID
	trials := s.Trials(id)
	file := func(table string) string {
		return WriteFile(t, table+".csv", s.Call("GET", "api/v1/experiments/"+id+"/tables/"+table+".csv?trial=2", "").Body)
	}
	edges := command(t, "learn", file("samples"), "--algorithm", "k2", "--order", file("order"))
	truth := ReadSheet(string(must(os.ReadFile(file("truth")))))
	right := len(slices.DeleteFunc(slices.Clone(edges[1:]), func(e []string) bool {
		return !slices.ContainsFunc(truth, func(row []string) bool { return slices.Equal(row, e[:2]) })
	}))
	if float64(right)/float64(len(edges)-1) != trials.Number(1, "precision") || float64(len(truth)-1) != trials.Number(1, "true_edges") {
		t.Errorf("%d of %d edges are among %d true ones, where the trial has %q", right, len(edges)-1, len(truth)-1, trials[2])
	}
}
