package learning

import (
	"math"
	"os"
	"slices"
	"strings"
	"testing"

	"credence/internal/bayes"
	"credence/internal/experiment"
	"credence/internal/halt"
	"credence/internal/report"
	"credence/internal/seed"
	"credence/internal/sharedtest"
)

// pagesOf runs a kind with settings such as "learners=pc,k2", and gives its page for any query.
func pagesOf(t *testing.T, kind *experiment.Kind, settings ...string) func(query string) report.Page {
	return runOf(t, kind, settings...).page
}

func runOf(t *testing.T, kind *experiment.Kind, settings ...string) ended {
	t.Helper()
	var parsed []experiment.Setting
	for _, setting := range settings {
		name, value, _ := strings.Cut(setting, "=")
		parsed = append(parsed, experiment.Setting{Name: name, Texts: strings.Split(value, ",")})
	}
	return runHere(t, must(kind.New(parsed)))
}

func faultySamples(t *testing.T, name string) string {
	return "samples=" + sharedtest.Path(t, "faults/samples/"+name+".csv")
}

func writeFile(t *testing.T, content string) string { return writeNamed(t, "file.csv", content) }

func shownEdges(t *testing.T, page report.Page) (edges []string) {
	table, err := page.Table("edges")
	if err != nil {
		t.Fatal(err)
	}
	for _, row := range table.Rows {
		edges = append(edges, row[0].String()+">"+row[1].String())
	}
	return edges
}

func keptFrom(t *testing.T, run ended, query string) *bayes.Model {
	model, _ := run.kept(t, query)
	return model
}

func TestEveryWayToWriteAChainGivesItsEdges(t *testing.T) {
	for _, name := range []string{"chain", "chain_words", "chain_counts", "chain_ticks"} {
		got := shownEdges(t, pagesOf(t, FromAlerts, faultySamples(t, name))(""))
		if want := []string{"login>pivot", "pivot>trip", "scan>login"}; !slices.Equal(got, want) {
			t.Errorf("%s: edges %v", name, got)
		}
	}
}

func TestUnknownWordsGiveNoGateAndNoDirection(t *testing.T) {
	chain, err := os.ReadFile(sharedtest.Path(t, "faults/samples/chain_words.csv"))
	if err != nil {
		t.Fatal(err)
	}
	samples := "samples=" + writeFile(t, strings.NewReplacer("compromised", "red", "safe", "teal").Replace(string(chain)))
	run := runOf(t, FromAlerts, samples)
	if got := shownEdges(t, run.page("")); len(got) != 6 || keptFrom(t, run, "").Nodes[1].Gate != bayes.Table {
		t.Errorf("edges %v, want three in both directions, and tables", got)
	}
	if got := shownEdges(t, pagesOf(t, FromAlerts, samples, "compromised=red")("")); !slices.Equal(got, []string{"login>pivot", "pivot>trip", "scan>login"}) {
		t.Errorf("with the word named: edges %v", got)
	}
}

func TestEmptyCellsDoNotLowerAKeptChance(t *testing.T) {
	model := keptFrom(t, runOf(t, FromAlerts, faultySamples(t, "ten_nodes_offline"), "learners=tabu"), "")
	const rows = 100_000
	if phish := float64(model.Sample(halt.Never, rows, seed.Rand(1)).Sets(model.Positions()["Phish"])[1].Count()) / rows; math.Abs(phish-0.8) > 0.02 {
		t.Errorf("Phish is at %.2f, want 0.80", phish)
	}
}

func TestTheKeptGraphIsTheOneShown(t *testing.T) {
	run := runOf(t, FromAlerts, faultySamples(t, "ten_nodes"), "learners=auto,mcmc,pc")
	for _, query := range []string{"", "confidence=0.05", "confidence=1", "learner=mcmc&confidence=0.2", "learner=pc"} {
		shown, model := shownEdges(t, run.page(query)), keptFrom(t, run, query)
		graph, notes := model.Graph(), strings.Join(model.Notes, " ")
		for _, e := range graph.Edges() {
			if edge := graph.Names[e.From] + ">" + graph.Names[e.To]; !slices.Contains(shown, edge) {
				t.Errorf("%q: %s is kept and not shown", query, edge)
			}
		}
		for _, edge := range shown {
			from, to, _ := strings.Cut(edge, ">")
			a, b, named := model.Positions()[from], model.Positions()[to], strings.Contains(notes, from+" → "+to)
			if !graph.Adjacent(a, b) && !named {
				t.Errorf("%q: %s is shown and not kept", query, edge)
			}
			if query != "learner=pc" && slices.Contains(shown, to+">"+from) {
				t.Errorf("%q: %s is listed in both directions", query, edge)
			}
			if guessed := query == "learner=pc" && graph.HasEdge(a, b) && slices.Contains(shown, to+">"+from); guessed && !named {
				t.Errorf("the guessed direction %s is not named in %q", edge, notes)
			}
		}
		if len(shown) == 0 {
			t.Errorf("%q shows no edge", query)
		}
	}
}

func TestOppositeArrowsAreDisputed(t *testing.T) {
	learned := func(edges ...learnedEdge) finding {
		return findingOf("k2", learnedGraph{Names: []string{"a", "b", "c"}, Edges: edges}, asLearned)
	}
	findings := []finding{
		learned(learnedEdge{From: 0, To: 1, Chosen: true}, learnedEdge{From: 1, To: 2, Chosen: true}),
		learned(learnedEdge{From: 1, To: 0, Chosen: true}, learnedEdge{From: 1, To: 2, Chosen: true}),
	}
	pictures, pairs := drawFindings(findings)
	for _, picture := range pictures {
		if picture.Edges[0].Style != disputedEdge || picture.Edges[1].Style != agreedEdge {
			t.Errorf("styles %v and %v", picture.Edges[0].Style, picture.Edges[1].Style)
		}
	}
	if got := pairs.agreement(len(findings)); !strings.Contains(got, "both learners agree on 1, and the direction is disputed in 1") {
		t.Error(got)
	}
}

func TestAForbiddenRowIsNoLearnedEdge(t *testing.T) {
	truth, learned := writeFile(t, "from,to\na,b\nb,c\n"), writeFile(t, "from,to,constraint\na,b,\nb,c,required\na,c,forbidden\n")
	if answer := pagesOf(t, Score, "truth="+truth, "learned="+learned)("").Answer; !strings.Contains(answer, "makes 0 errors") {
		t.Error(answer)
	}
}

func TestTimesHaveOneKindOfMean(t *testing.T) {
	results := []experiment.Row[sweepTrial, sweepResult]{{Result: sweepResult{Seconds: 0.01}}, {Result: sweepResult{Seconds: 100}}}
	results[1].Trial.Repeat = 1
	rows := sweepRows(results)
	table := summariseSweep([]learnerRows{{Items: rows}})
	if inTable, inChart := table.Rows[0][table.Index("seconds")].Float(), typicalSeconds(rows).Value; math.Abs(inTable-1) > 1e-9 || inTable != inChart {
		t.Errorf("the table has %v and the chart %v, want 1", inTable, inChart)
	}
}
