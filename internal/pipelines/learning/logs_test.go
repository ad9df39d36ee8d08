package learning

import (
	"context"
	"fmt"
	"io"
	"net/url"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"credence/internal/bayes"
	"credence/internal/episode"
	"credence/internal/experiment"
	"credence/internal/lists"
	"credence/internal/pipelines/logfiles"
	"credence/internal/report"
	"credence/internal/seed"
	"credence/internal/sharedtest"
	"credence/internal/tabular"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func writeNamed(t *testing.T, name, content string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

// fields sets those of a spec. By default only Credence's own learner runs.
type fields map[string][]string

func (f fields) spec() experiment.Spec {
	settings := []experiment.Setting{{Name: "learners", Texts: []string{defaultLearner}}}
	for name, texts := range f {
		settings = append(settings, experiment.Setting{Name: name, Texts: texts})
	}
	return must(FromAlerts.New(settings))
}

// ended is a run that went well.
type ended struct {
	spec    experiment.Spec
	notes   string
	results experiment.Results
}

func runLearn(t *testing.T, f fields) ended {
	t.Helper()
	return runHere(t, f.spec())
}

func runHere(t *testing.T, spec experiment.Spec) ended {
	t.Helper()
	plan, err := spec.Plan(t.Context(), experiment.Env{})
	if err != nil {
		t.Fatal(err)
	}
	outcomes := must(experiment.RunHere(t.Context(), spec, plan, experiment.Env{Threads: 2}, func() {}))
	for _, outcome := range outcomes {
		if outcome.Error != "" {
			t.Fatal(outcome.Error)
		}
	}
	return ended{spec, strings.Join(plan.Notes, "\n"), experiment.ResultsOf(spec.Kind(), outcomes)}
}

func (e ended) page(query string) report.Page {
	return must(e.spec.Report(context.Background(), e.results, must(url.ParseQuery(query))))
}

func (e ended) table(id string) tabular.Table {
	export := must(e.page("").Export(id))
	table := tabular.Table{Columns: export.Columns}
	for row, err := range export.Rows(context.Background()) {
		table.Rows = append(table.Rows, must(row, err))
	}
	return table
}

// step is an alert that each attack raises.
type step struct{ signature, class, host string }

var threeAlerts = []step{{"Scan", "Recon", "web"}, {"Exploit", "Entry", "db"}, {"Trip", "Impact", "plc"}}

const logHeader = "time,signature,class,source,destination\n"

// attacks returns the rows of 60 attacks over a week, each of which takes the steps in turn.
func attacks(trial uint64, steps []step) (rows []string) {
	rng := seed.Rand(trial, "attacks")
	for attack := range 60 {
		at := 1_700_000_000 + rng.IntN(7*86400)
		for _, s := range steps[:min(2+attack%4, len(steps))] {
			rows = append(rows, fmt.Sprintf("%d,%s,%s,198.18.0.%d,%s\n", at, s.signature, s.class, attack+1, s.host))
			at += 20 + rng.IntN(60)
		}
	}
	return rows
}

func logOf(steps []step) string { return logHeader + strings.Join(attacks(1, steps), "") }

func TestNetworksOfLogs(t *testing.T) {
	log := func(name, format string, first, last float64) logfiles.File {
		return logfiles.File{Name: name, Format: format, Alerts: 1, First: first, Last: last, Fingerprint: seed.Derive(0, name)}
	}
	a, b, later, snort := log("a", "eve", 0, 1000), log("b", "eve", 500, 1500), log("later", "eve", 995, 2000), log("snort", "fast", 0, 1000)
	twin, clockless := a, snort
	twin.Name, clockless.Assumed = "twin", true
	for name, c := range map[string]struct {
		how   string
		files []logfiles.File
		want  [][]int
		said  string
	}{
		"one format and time": {byOverlap, []logfiles.File{a, b}, [][]int{{0}, {1}}, "kept apart as 2 networks: (a), (b)"},
		"two formats":         {byOverlap, []logfiles.File{a, snort}, [][]int{{0, 1}}, "taken as one network"},
		"rotated":             {byOverlap, []logfiles.File{later, a}, [][]int{{1, 0}}, "taken as one network"},
		"told one":            {oneNetwork, []logfiles.File{a, b}, [][]int{{0, 1}}, ""},
		"told each":           {oneEach, []logfiles.File{a, snort}, [][]int{{0}, {1}}, ""},
		"a copy":              {oneEach, []logfiles.File{a, twin}, [][]int{{0}}, "Left out log twin: it holds the same alerts as a"},
		"an empty log":        {byOverlap, []logfiles.File{{Name: "empty"}, a}, [][]int{{1}}, "empty holds no alerts"},
		"mixed clocks":        {byOverlap, []logfiles.File{a, clockless}, nil, "snort does not state its year"},
		"mixed clocks, apart": {oneEach, []logfiles.File{a, clockless}, [][]int{{0}, {1}}, ""},
		"folders": {
			byOverlap, []logfiles.File{log("n/eve", "eve", 0, 9), log("s/eve", "eve", 0, 9), log("s/fast", "fast", 0, 9), log("n/fast", "fast", 0, 9)},
			[][]int{{0, 3}, {1, 2}}, "2 networks",
		},
		"a folder's first log fits another's": {
			byOverlap, []logfiles.File{log("n/eve", "eve", 0, 9), log("s/alert", "fast", 0, 9), log("s/eve", "eve", 0, 9)},
			[][]int{{0}, {1, 2}}, "2 networks",
		},
	} {
		for number := range c.files {
			c.files[number].Number = number
		}
		networks, notes, err := groupLogs(c.files, c.how)
		var got [][]int
		for _, n := range networks {
			got = append(got, lists.Map(n, func(log logfiles.File) int { return log.Number }))
		}
		if said := fmt.Sprint(notes, err); !reflect.DeepEqual(got, c.want) || !strings.Contains(said, c.said) || c.said == "" && notes != nil {
			t.Errorf("%s: got %v and %s, want %v and %q", name, got, said, c.want, c.said)
		}
	}
}

func TestTheOrderOfFilesLeavesNoTrace(t *testing.T) {
	var logs []string
	for trial := range uint64(3) {
		logs = append(logs, writeNamed(t, fmt.Sprint("site", trial, ".csv"), logHeader+strings.Join(attacks(trial, threeAlerts), "")))
	}
	// This one overlaps none, so it could join any.
	logs = append(logs, writeNamed(t, "before.csv", strings.ReplaceAll(logOf(threeAlerts), "\n1700", "\n1699")))
	for _, how := range []string{byOverlap, oneNetwork, oneEach} {
		spec := fields{"logs": logs, "networks": {how}, "learners": {"auto", "mcmc"}}
		forward := runLearn(t, spec)
		slices.Reverse(logs)
		backward := runLearn(t, spec)
		for trial := 1; trial <= 2; trial++ {
			detail := func(e ended) []byte { return must(io.ReadAll(must(e.results.Detail(t.Context(), trial)))) }
			if a, b := detail(forward), detail(backward); string(a) != string(b) {
				t.Errorf("%s, trial %d:\n%.600s\n%.600s", how, trial, a, b)
			}
		}
	}
}

func TestEvidenceOfATinyLog(t *testing.T) {
	var log episode.Log
	for attacker, delay := range []float64{2, 10, 11, 40, 0, -5} {
		source := fmt.Sprint("x", attacker)
		log.Add(0, 100, "a", source, "web")
		log.Add(0, 100, "a", source, "web")
		log.Add(0, 100+delay, "b", source, "db")
	}
	log.Add(0, 100, "a", "alone", "web")
	found := logs{Index: must(log.Episodes(t.Context(), episode.Settings{NetworkOf: []int{0}})).Index()}
	why := found.evidence(bayes.Edge{From: 0, To: 1})
	if why.CauseFirst != 4 || why.Together != 1 || why.EffectFirst != 1 || !slices.Equal(why.Quartiles, []float64{2, 10, 11}) ||
		!slices.Equal(why.Delays[:6], []int{1, 1, 1, 1, 1, 0}) || len(why.Examples) != 5 {
		t.Fatalf("got %+v", why)
	}
	if want := (example{0, sighting{100, "x3", "web", 2}, sighting{140, "x3", "db", 1}}); why.Examples[4] != want {
		t.Errorf("the slowest example is %+v, want %+v", why.Examples[4], want)
	}
}

func TestWhatIsNoLogIsNamed(t *testing.T) {
	log, samples := writeNamed(t, "log.csv", logOf(threeAlerts)), writeNamed(t, "samples.csv", "a,b\n0,1\n1,1\n0,0\n")
	picture := writeNamed(t, "shot.png", "\x89PNG\r\n\x1a\n\x00\x00\x00\rIHDR\x00\x00")
	unusual := writeNamed(t, "siem.csv", strings.Replace(logOf(threeAlerts), "time,", "Seen,", 1))
	for _, c := range []struct {
		spec fields
		want string
	}{
		{fields{}, "logs: give alert logs, or a table of samples"},
		{fields{"logs": {log}, "samples": {samples}}, "logs: give only one"},
		{fields{"logs": {log, samples}}, "samples.csv: this is not an alert log but another table"},
		{fields{"logs": {picture}}, "an image"},
		{fields{"samples": {picture}}, "an image"},
		{fields{"logs": {writeNamed(t, "notes.txt", "Dear all, the sensors are down.\n")}}, "notes.txt: this is not an alert log but text"},
		{fields{"logs": {writeNamed(t, "header.csv", logHeader)}}, "header.csv"},
		{fields{"logs": {writeNamed(t, "empty.log", "")}}, "empty.log"},
		{fields{"samples": {unusual}}, "time=NAME"},
		{fields{"logs": {log}, "columns": {"time=Seen"}}, "Seen"},
		{fields{"logs": {log}, "zone": {"Mars"}}, "zone: "},
		{fields{"logs": {log}, "year": {"24"}}, "year: "},
		{fields{"logs": {log}, "names": {samples}}, "names: samples.csv"},
		{fields{"samples": {samples}, "node": {byHost}}, "node: this is for alert logs"},
	} {
		if _, err := c.spec.spec().Plan(t.Context(), experiment.Env{}); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%v: got %v, want %q", c.spec, err, c.want)
		}
	}
}

func TestDegenerateLogsGetAPage(t *testing.T) {
	for name, content := range map[string]string{
		"one alert":     "time,signature\n0,a\n",
		"one signature": logOf(threeAlerts[:1]),
		"one instant":   "time,signature\n" + strings.Repeat("5,a\n5,b\n5,c\n", 20),
		"no link":       "time,signature,host\n1,a,h\n2,b,i\n3,c,j\n",
	} {
		run := runLearn(t, fields{"logs": {writeNamed(t, "log.csv", content)}, "learners": learnerChoices.Values()})
		for _, learner := range learnerChoices.Values() {
			page := run.page("confidence=0&learner=" + learner)
			if text := fmt.Sprint(page); page.Answer == "" || strings.Contains(text, "NaN") || strings.Contains(text, "Inf") {
				t.Errorf("%s, %s: %s", name, learner, text)
			}
		}
		if shownEdges(t, run.page("")) != nil || len(run.table("steps").Rows) == 0 || len(run.table("episodes").Rows) == 0 {
			t.Errorf("%s: found %v", name, shownEdges(t, run.page("")))
		}
	}
}

func TestPublicWirelessAlarms(t *testing.T) {
	found := shownEdges(t, runLearn(t, fields{"logs": {sharedtest.Path(t, "alerts", "telecom", "wireless.csv.gz")}}).page(""))
	_, truth := sharedtest.CSV(t, "alerts", "telecom", "wireless.edges.csv")
	right := lists.Where(truth, func(edge []string) bool { return slices.Contains(found, edge[0]+">"+edge[1]) })
	if f1 := 2 * float64(len(right)) / float64(len(found)+len(truth)); f1 < 0.62 {
		t.Errorf("F1 is %.3f: %d of %d edges are among the %d true ones", f1, len(right), len(found), len(truth))
	}
}

func TestPublicContestHasNoConfidentEdgeAgainstTime(t *testing.T) {
	run := runLearn(t, fields{"logs": {sharedtest.Path(t, "alerts", "cptc")}})
	edges := run.table("edges")
	sure := lists.Where(edges.Rows, func(row []tabular.Cell) bool { return row[edges.Index("confidence")].Float() >= sureConfidence })
	for _, row := range sure {
		if row[edges.Index("effect_first")].Float() > row[edges.Index("cause_first")].Float() {
			t.Errorf("against time: %v", row)
		}
	}
	if len(sure) < 5 || !strings.Contains(run.notes, "kept apart as 6 networks") {
		t.Errorf("%d confident edges; %s", len(sure), run.notes)
	}
}
