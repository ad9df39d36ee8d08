package learning

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"credence/internal/bayes"
	"credence/internal/lists"
	"credence/internal/report"
	"credence/internal/tabular"
)

// reportLogs leads with one learner's chains and graph, and shows the others below.
func reportLogs(view samplesView, findings []finding, slider report.Control) report.Page {
	chosen, picker := chooseFinding(view, findings)
	selected, isSelected := chosen.selectedEdge(view.Query.Get(edgeKey))
	page := chosen.answerLogs(nounOf(view.Spec.Node))
	if first := view.Spec.Learners[0]; view.Rows[0].Trial.Learner != first {
		page.Support = append(page.Support, fmt.Sprintf("%s has no result yet, so this is %s's.", learnerTitle(first), learnerTitle(chosen.learner)))
	}
	graph := report.Section{ID: report.InspectID, Title: "Attack graph", Wide: true, Controls: report.Varying(picker)}
	if chosen.rated() {
		graph.Controls = append(graph.Controls, slider)
	}
	if len(chosen.shown) > 0 {
		graph.Note = "A thicker edge was seen in more episodes. Click an edge to see why it is there."
		graph.Graphs, graph.Keepsakes = []report.Graph{chosen.drawLogs(view, &graph, selected)}, chosen.offer()
	} else {
		graph.Note = "There is no edge to draw."
	}
	page.Sections = append(page.Sections, graph)
	if isSelected {
		page.Sections = append(page.Sections, chosen.why(selected))
	}
	if chains := chosen.chains(selected); len(chains) > 0 {
		page.Sections = append(page.Sections, report.Section{
			ID: "chains", Title: "Main chains", Chains: chains,
			Note: "Each link gives the chance that the step leads on, and the usual delay. Click one to see why it is there.",
		})
	}
	page.Sections = append(page.Sections, chosen.logTables())
	page.Sections = append(page.Sections, chosen.apart(nounOf(view.Spec.Node))...)
	if len(findings) > 1 {
		page.Sections = append(page.Sections, sideBySide(findings))
	}
	page.Exports = episodeExports(view, chosen.Names)
	return page
}

func nounOf(node string) string {
	if node == bySignature {
		return "signature"
	}
	return "node"
}

// joined marks the nodes that the learner gave an edge.
func (f finding) joined() []bool {
	return bayes.NewGraph(f.Names, lists.Map(f.unfiltered().listed(), learnedEdge.ends)...).Joined()
}

// routineChainsADay is how often a chain must come to be called routine.
const routineChainsADay = 10

func (f finding) answerLogs(noun string) (page report.Page) {
	log, pairs := f.Log, f.unfiltered().pairs()
	joined := len(lists.Where(f.joined(), func(is bool) bool { return is }))
	learner, nodes := learnerTitle(f.learner), report.Count(len(f.Names), noun)
	found := fmt.Sprintf("%s finds %s among %s of %s.%s", learner, report.Count(len(pairs), "edge"), report.Thousands(joined), nodes, f.sureSentence())
	switch {
	case len(pairs) == 0:
		page.Answer = fmt.Sprintf("%s finds no alert that leads to another more often than by chance, among %s.", learner, nodes)
	case len(log.Chains) == 0:
		page.Answer = found
	default:
		page.Answer, page.Support = f.tell(log.Chains[0].Nodes)+".", []string{found}
		if daily := float64(log.Chains[0].Episodes) / log.Days; log.Days >= 2 && daily >= routineChainsADay {
			page.Support = []string{fmt.Sprintf("That chain comes %s times a day, so it is likelier routine than an attack. "+
				"To learn from unusual alerts alone, triage the logs and learn from the incidents.", report.Round(daily)), found}
		}
	}
	page.Support = append(page.Support, fmt.Sprintf("It rests on %s in %s, %s of them with more than one %s. The alerts set the gap that ends an episode: %s.",
		report.Count(log.Alerts, "alert"), report.Count(log.Episodes, "episode"), report.Thousands(log.Linked), noun, report.Seconds(log.Gap)))
	if len(log.Networks) > 1 {
		page.Support = append(page.Support, fmt.Sprintf("The logs are kept apart as %d networks, which teach one graph.", len(log.Networks)))
	}
	for _, note := range f.Notes {
		page.Support = append(page.Support, learner+": "+note)
	}
	return page
}

// tell words a chain, and shortens a long one.
func (f finding) tell(nodes []int) string {
	quoted := func(at int) string { return "“" + f.Names[nodes[at]] + "”" }
	switch last := len(nodes) - 1; last {
	case 1:
		return fmt.Sprintf("The main chain leads from %s to %s", quoted(0), quoted(1))
	case 2:
		return fmt.Sprintf("The main chain leads from %s through %s to %s", quoted(0), quoted(1), quoted(2))
	default:
		return fmt.Sprintf("The main chain leads in %d steps from %s to %s", last, quoted(0), quoted(last))
	}
}

func (f finding) chains(selected learnedEdge) (chains []report.Chain) {
	edges := f.unfiltered().shown
	for _, found := range f.Log.Chains {
		chain := report.Chain{Start: f.Names[found.Nodes[0]], Remark: "All of it, in this order, in " + report.Count(found.Episodes, "episode") + "."}
		for i, to := range found.Nodes[1:] {
			edge := edges[bayes.Edge{From: found.Nodes[i], To: to}]
			chain.Steps = append(chain.Steps, report.Step{Text: f.wordLink(edge), To: f.Names[to], Pick: pickOf(edge), Selected: edge.ends() == selected.ends()})
		}
		chains = append(chains, chain)
	}
	return chains
}

// chance is the learner's, or else how often the effect followed.
func (f finding) chance(edge learnedEdge) float64 {
	if edge.Exploit != nil {
		return *edge.Exploit
	}
	return float64(edge.support()) / float64(f.Log.Nodes[edge.From].Episodes)
}

func (f finding) wordLink(edge learnedEdge) string {
	chance := f.chance(edge)
	if edge.Why.median() < 1 {
		return report.Percent(chance) + ", at once"
	}
	return report.Percent(chance) + ", after " + report.Seconds(edge.Why.median())
}

func (f finding) logTables() report.Section {
	tables, node := f.tables(), func(cell tabular.Cell) int { return slices.Index(f.Names, cell.String()) }
	tables[0].Pick = func(row []tabular.Cell) report.Pick { return pickOf(learnedEdge{From: node(row[0]), To: node(row[1])}) }
	return report.Section{
		ID: "edges", Title: "Edges and gates", Folded: true, Tables: tables,
		Note: "The counts are of episodes that hold both ends. An undirected edge stands in both directions.",
	}
}

// minRoutine is the fewest episodes in which a node without an edge counts as routine.
const minRoutine = 10

// apart lists the nodes that the learner left without an edge.
func (f finding) apart(noun string) []report.Section {
	type line struct {
		Node     string  `json:"node" label:"Node"`
		Alerts   int     `json:"alerts" label:"Alerts"`
		Episodes int     `json:"episodes" label:"Episodes"`
		Daily    float64 `json:"episodes_a_day" label:"Episodes a day"`
	}
	var routine, rare []line
	joined := f.joined()
	for node, counted := range f.Log.Nodes {
		switch l := (line{f.Names[node], counted.Alerts, counted.Episodes, float64(counted.Episodes) / f.Log.Days}); {
		case joined[node]:
		case counted.Episodes >= minRoutine:
			routine = append(routine, l)
		default:
			rare = append(rare, l)
		}
	}
	table := func(id, title string, lines []line) []report.Table {
		slices.SortStableFunc(lines, func(a, b line) int { return cmp.Or(b.Episodes-a.Episodes, b.Alerts-a.Alerts) })
		return []report.Table{{ID: id, Title: title, Table: tabular.Of(lines)}}
	}
	sections := []report.Section{{ID: "routine", Title: "Routine " + noun + "s", Note: "None: every " + noun + " that is common enough to judge has an edge."}}
	if routine != nil {
		sections[0].Note = "These lead to nothing and follow nothing, beyond what busy hours and busy hosts explain."
		sections[0].Tables = table("routine", sections[0].Title, routine)
	}
	if rare != nil {
		sections = append(sections, report.Section{
			ID: "rare", Title: "Too rare to judge: " + report.Count(len(rare), noun), Folded: true, Tables: table("rare", "Rare "+noun+"s", rare),
			Note: fmt.Sprintf("These have no edge, and are in fewer than %d episodes. Rare alerts may be the gravest.", minRoutine),
		})
	}
	return sections
}

// sideBySide sets every learner's edges against time, which needs no true graph.
func sideBySide(findings []finding) report.Section {
	type line struct {
		Learner  string  `json:"learner" label:"Learner"`
		Edges    int     `json:"edges" label:"Edges"`
		Shared   int     `json:"shared" label:"Shared with the first learner"`
		Backward int     `json:"against_time" label:"Effect mostly comes first"`
		Unseen   int     `json:"never_together" label:"Ends never seen together"`
		Median   float64 `json:"median_support" label:"Median episodes in order"`
	}
	lines := lists.Map(findings, func(f finding) line {
		edges := lists.Map(lists.Where(f.pairs(), f.shows), func(ends bayes.Edge) learnedEdge { return f.shown[ends] })
		count := func(test func(learnedEdge) bool) int { return len(lists.Where(edges, test)) }
		l := line{Learner: learnerTitle(f.learner), Edges: len(edges), Median: math.NaN()}
		l.Shared = count(func(e learnedEdge) bool { return findings[0].joins(e.ends()) })
		l.Backward = count(func(e learnedEdge) bool { return e.Why.EffectFirst > e.Why.CauseFirst && !f.shows(reversed(e.ends())) })
		l.Unseen = count(func(e learnedEdge) bool { return e.Why.EffectFirst+e.support() == 0 })
		if supports := slices.Sorted(slices.Values(lists.Map(edges, learnedEdge.support))); supports != nil {
			l.Median = float64(supports[len(supports)/2])
		}
		return l
	})
	return report.Section{
		ID: "learners", Title: "The learners side by side", Tables: []report.Table{{ID: "learners", Title: "Edges against the episodes", Table: tabular.Of(lines)}},
		Note: "All learned from the same episodes, but only Credence's own reads their times. Choose a learner above the graph to see its edges.",
	}
}
