package learning

import (
	"encoding/json"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"testing"

	"credence/internal/bayes"
	"credence/internal/bayes/infer"
	"credence/internal/bayes/watch"
	"credence/internal/experiment"
	"credence/internal/format/alertlog"
	"credence/internal/format/signals"
	"credence/internal/pipelines/logfiles"
	"credence/internal/report"
	"credence/internal/tabular"
)

// kept returns the graph that a run offers under a query, and its watch settings if it has any.
func (e ended) kept(t *testing.T, query string) (model *bayes.Model, settings watch.Settings) {
	keepsake := must(e.spec.Keep(t.Context(), e.results, must(url.ParseQuery(query)), "graph"))
	must(0, json.Unmarshal(keepsake.Content, &model))
	if keepsake.Watch != nil {
		must(0, json.Unmarshal(keepsake.Watch, &settings))
	}
	return model, settings
}

// keep is kept for a graph that must give posteriors.
func keep(t *testing.T, run ended, query string) (*bayes.Model, watch.Settings) {
	t.Helper()
	model, settings := run.kept(t, query)
	for node, marginal := range must(must(infer.Compile(model)).Posteriors(t.Context(), nil)).Marginals {
		if !(marginal[1] > 0 && marginal[1] < 1) {
			t.Errorf("%+v has the prior %v", model.Nodes[node], marginal)
		}
	}
	return model, settings
}

// replay keeps a run's graph and feeds it a log, all of whose alerts must match a rule.
func replay(t *testing.T, run ended, log string, columns []string) watch.View {
	t.Helper()
	model, settings := keep(t, run, "")
	tracker := must(watch.NewTracker(model, settings))
	alerts := must(alertlog.Open(t.Context(), "log", strings.NewReader(log), must(logfiles.Hints{Columns: columns}.Options())))
	defer alerts.Close()
	for alert, err := range alerts.All() {
		if nodes := tracker.Observe(signals.FromAlert("ids", must(alert, err))); len(nodes) != 1 {
			t.Fatalf("%+v speaks for the nodes %v under %+v", alert, nodes, settings.Rules)
		}
	}
	view := tracker.View("")
	must(must(infer.Compile(model)).Posteriors(t.Context(), view.Evidence))
	return view
}

func TestEachChoiceOfNodeIsLearnedKeptAndReplayed(t *testing.T) {
	plain, long := logOf(threeAlerts), strings.Repeat("é", 300)
	sourceless := strings.Replace(plain, "source,destination", "ignored,host", 1)
	for name, c := range map[string]struct {
		log  string
		spec fields
		// chain is the nodes, each of which leads to the next.
		chain []string
		note  string
	}{
		"signature":          {plain, fields{}, []string{"Scan", "Exploit", "Trip"}, ""},
		"class":              {plain, fields{"node": {byClass}}, []string{"Recon", "Entry", "Impact"}, ""},
		"host":               {plain, fields{"node": {byHost}}, []string{"web", "db", "plc"}, ""},
		"signature and host": {plain, fields{"node": {bySignatureAndHost}}, []string{"Scan on web", "Exploit on db", "Trip on plc"}, ""},
		"class and host":     {plain, fields{"node": {byClassAndHost}}, []string{"Recon on web", "Entry on db", "Impact on plc"}, ""},
		"a lacking class":    {strings.ReplaceAll(plain, "Impact", ""), fields{"node": {byClass}}, []string{"Recon", "Entry", "Trip"}, "in 45 alerts"},
		"a class named as a signature that lacks one": {
			strings.Replace(strings.ReplaceAll(plain, "Impact", "Trip"), "Trip,Trip", "Trip,", 20), fields{"node": {byClass}},
			[]string{"Recon", "Entry", "Trip"}, "in 20 alerts",
		},
		"letter case": {strings.Replace(plain, "Scan", "SCAN", 30), fields{}, []string{"SCAN", "Exploit", "Trip"}, ""},
		"named columns": {
			strings.Replace(plain, "time,signature", "Seen,What", 1), fields{"columns": {"time=Seen", "signature=What"}}, []string{"Scan", "Exploit", "Trip"}, "",
		},
		"a table of names": {
			plain, fields{"names": {writeFile(t, "node,signature,host\nProbe,scan,\nDatabase,,DB\n")}}, []string{"Probe", "Database", "Trip"}, "matches 45 alerts",
		},
		"links":      {sourceless, fields{"links": {writeFile(t, "from,to\nweb,DB\ndb,plc\nplc,rtu\n")}}, []string{"Scan", "Exploit", "Trip"}, "1 of 3 links"},
		"time alone": {sourceless, fields{"node": {byHost}}, []string{"web", "db", "plc"}, "time alone"},
		"wildcards and quotes": {
			logOf([]step{{"*", "", "web"}, {`"Say ""hi"""`, "", "db"}, {"Say", "", "plc"}}), fields{}, []string{"*", `Say "hi"`, "Say"}, "",
		},
		"odd hosts": {
			logOf([]step{{"a", "", "00:1b:44:11:3a:b7"}, {"b", "", "fe80::1"}, {"c", "", "bay/1"}}), fields{"node": {byHost}},
			[]string{"00:1b:44:11:3a:b7", "fe80::1", "bay/1"}, "",
		},
		"a long signature": {strings.ReplaceAll(plain, "Trip", long), fields{}, []string{"Scan", "Exploit", long[:500]}, ""},
	} {
		t.Run(name, func(t *testing.T) {
			c.spec["logs"] = []string{writeFile(t, c.log)}
			run, want := runLearn(t, c.spec), []string{c.chain[0] + ">" + c.chain[1], c.chain[1] + ">" + c.chain[2]}
			if slices.Sort(want); !slices.Equal(slices.Sorted(slices.Values(shownEdges(t, run.page("")))), want) || !strings.Contains(run.notes, c.note) {
				t.Fatalf("got %q, want %q; notes: %s", shownEdges(t, run.page("")), want, run.notes)
			}
			if view := replay(t, run, c.log, c.spec["columns"]); !slices.ContainsFunc(view.Listed, func(e watch.Episode) bool { return len(e.Nodes) == 3 }) {
				t.Errorf("no episode holds a whole attack: %+v", view.Listed)
			}
		})
	}
}

func TestEveryLearnersGraphIsKeptAtAnyThreshold(t *testing.T) {
	run := runLearn(t, fields{"simulated": {"true"}, "learners": learnerChoices.Values()})
	for _, learner := range learnerChoices.Values() {
		for _, threshold := range []float64{0, 0.5, 0.9, 0.999, 1} {
			query := fmt.Sprint("learner=", learner, "&confidence=", threshold)
			page := run.page(query)
			if offered := slices.ContainsFunc(page.Sections, func(s report.Section) bool { return s.Keepsakes != nil }); !offered && threshold > 0.9 {
				continue
			}
			model, settings := keep(t, run, query)
			edges, shown := model.Graph().Edges(), must(page.Table("edges")).Rows
			for _, e := range edges {
				if !slices.ContainsFunc(shown, func(row []tabular.Cell) bool {
					return row[0].String() == model.Nodes[e.From].Name && row[1].String() == model.Nodes[e.To].Name
				}) {
					t.Errorf("%s at %v: the edge %v is kept, but not shown", learner, threshold, e)
				}
			}
			if err := settings.Validate(model); err != nil || len(edges) == 0 || len(settings.Rules) != len(model.Nodes) || !model.Simulated {
				t.Errorf("%s at %v: %d edges, %d nodes and %d rules: %v", learner, threshold, len(edges), len(model.Nodes), len(settings.Rules), err)
			}
		}
	}
}

func TestARunOfTheFirstReleaseShowsAndKeeps(t *testing.T) {
	samples := writeFile(t, "scan,exploit,trip\n"+strings.Repeat("0,0,0\n", 20)+strings.Repeat("1,0,0\n1,1,0\n", 8)+strings.Repeat("1,1,1\n", 24))
	const stored = `{"kind":"learn","name":"","seed":1,"time_limit":"6h","samples":%q,"learners":["auto","tabu"],"order":"","prior":"","node_table":"",
		"prior_strength":3,"root":"","segregate":false,"score":"bic","parent_limit":8,"alpha":0.05,"mcmc_steps":0,"mcmc_burn_in":0,"mcmc_chains":4}`
	const outcomes = `[{"rows":[[1,"auto",2,0,null,null,null,0.004670309,null]],"detail":{"names":["scan","exploit","trip"],
		"gates":[{"gate":"entry","leak":0.6612903225806451},{"gate":"OR","leak":0},{"gate":"OR","leak":0}],
		"edges":[{"from":0,"to":1,"chosen":true,"confidence":0.9980008755673067,"exploit":0.7865168539325843},
			{"from":1,"to":2,"chosen":true,"confidence":0.9078178711483487,"exploit":0.7397260273972601},
			{"from":0,"to":2,"chosen":false,"confidence":0.26651772456310824},{"from":2,"to":1,"chosen":false,"confidence":0.09218212885165132}]}},
		{"rows":[[2,"tabu",2,0,null,null,null,0.000060821,null]],
		"detail":{"names":["scan","exploit","trip"],"edges":[{"from":1,"to":0,"chosen":true},{"from":2,"to":1,"chosen":true}]}}]`
	var decoded []struct {
		Rows   [][]tabular.Cell
		Detail json.RawMessage
	}
	if err := json.Unmarshal([]byte(outcomes), &decoded); err != nil {
		t.Fatal(err)
	}
	var restored []experiment.Outcome
	for _, outcome := range decoded {
		restored = append(restored, experiment.Outcome{Rows: outcome.Rows, Detail: outcome.Detail})
	}
	spec := must(FromAlerts.New(must(experiment.ReadSettings(strings.NewReader(fmt.Sprintf(stored, samples))))[1:]))
	then := *FromAlerts
	then.Columns = slices.DeleteFunc(slices.Clone(then.Columns), func(c tabular.Column) bool {
		return slices.Contains([]string{"settings", "method_version", "chosen"}, c.Name)
	})
	run := ended{spec: spec, results: experiment.ResultsOf(&then, restored)}
	if want := "Credence finds 2 edges among 3 nodes"; !strings.HasPrefix(run.page("").Answer, want) {
		t.Errorf("got %q, want %q", run.page("").Answer, want)
	}
	if model, _ := keep(t, run, ""); model.Nodes[2].Exploits[0] != (bayes.Exploit{From: "exploit", Probability: 0.7397260273972601}) {
		t.Errorf("kept %+v", model)
	}
	if model, _ := keep(t, run, "learner=tabu"); len(model.Graph().Edges()) != 2 {
		t.Errorf("kept %+v", model)
	}
}
