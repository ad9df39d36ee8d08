package learning

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"credence/internal/bayes/watch"
	"credence/internal/experiment"
	"credence/internal/tabular"
)

func TestTheHeadlineSaysHowSureTheGraphIs(t *testing.T) {
	const unsure = "The samples cannot tell the graph. "
	for want, confidences := range map[string][]float64{
		"Credence finds no edge among 6 nodes: the samples cannot tell":                                                {},
		"Credence finds 2 edges among 6 nodes, 2 with a confidence of 0.9 or more, and expects less than one":          {1, 0.9},
		"Credence finds 4 edges among 6 nodes, 1 with a confidence of 0.9 or more, and expects about 1 to":             {1, 0.6, 0.6, 0.6},
		unsure + "Credence finds 5 edges among 6 nodes, 1 with a confidence of 0.9 or more, and expects about 2 to":    {1, 0.6, 0.6, 0.6, 0.6},
		unsure + "Credence finds 1 edge among 6 nodes, none with a confidence of 0.9 or more, and expects less than o": {0.8},
	} {
		graph := learnedGraph{Names: make([]string, 6), Edges: []learnedEdge{{From: 1, To: 2, Confidence: new(0.3)}}}
		for i, confidence := range confidences {
			graph.Edges = append(graph.Edges, learnedEdge{To: i + 1, Chosen: true, Confidence: &confidence})
		}
		if got := findingOf("auto", graph, 1).headline(samplesResult{Edges: len(confidences)}); !strings.HasPrefix(got, want) {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestSensorsAreShownAndKeptAsRules(t *testing.T) {
	run := runOf(t, FromAlerts, "learners=auto", "samples="+writeFile(t, "scan,exploit *,trip,idle\n"+strings.Repeat("0,0,0,0\n1,0,0,0\n1,1,0,0\n1,1,1,0\n", 20)))
	if _, settings := run.kept(t, ""); settings.Rules != nil {
		t.Errorf("clean samples bring the rules %v", settings.Rules)
	}
	stored := experiment.Outcome{Detail: []byte(`{"names":["scan","exploit *","trip","idle"],"busy":{"Share":0.2,"Factor":8},"gates":[
		{"gate":"entry","leak":0.7,"false_alert":0.1,"miss":0.2,"false":0.05},{"gate":"OR","false_alert":0,"miss":0.3,"false":0},
		{"gate":"OR","false_alert":0.4,"miss":0.5,"false":0.6},{"gate":"entry"}],
		"edges":[{"from":0,"to":1,"chosen":true,"confidence":1,"exploit":0.7},{"from":1,"to":2,"chosen":true,"confidence":1,"exploit":0.5}]}`)}
	must(0, json.Unmarshal([]byte(`[[1,"auto",null,null,2,0,0.17,0.33,null,null,0.1,null]]`), &stored.Rows))
	run.results = experiment.ResultsOf(FromAlerts, []experiment.Outcome{stored})

	page := run.page("")
	for _, want := range []string{"17.0% of rows", "40.0%, at “trip”", "8.0 times as likely in 20% of the rows"} {
		if !strings.Contains(strings.Join(page.Support, " "), want) {
			t.Errorf("want %q in %q", want, page.Support)
		}
	}
	scan := []tabular.Cell{tabular.Text("scan"), tabular.Number(0.1), tabular.Number(0.2), tabular.Number(0.05), tabular.Number(0.875)}
	if rows := must(page.Table("sensors")).Rows; len(rows) != 3 || !slices.Equal(rows[1], scan) {
		t.Errorf("got %v", rows)
	}
	_, settings := run.kept(t, "")
	if want := []watch.Rule{
		{Node: "scan", Signature: `"scan"`, Reliability: 0.875}, {Node: "exploit *", Signature: `"exploit *"`, Reliability: 0.999},
		{Node: "trip", Signature: `"trip"`, Reliability: 0.5}, {Node: "idle", Signature: `"idle"`, Reliability: watch.DefaultReliability},
	}; !slices.Equal(settings.Rules, want) {
		t.Errorf("got %v", settings.Rules)
	}
}
