package asking

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"credence/internal/bayes"
	"credence/internal/bayes/infer"
	"credence/internal/bayes/risk"
	"credence/internal/format/samplefile"
	"credence/internal/lists"
	"credence/internal/report"
	"credence/internal/tabular"
	"credence/internal/view"
)

// briefAssets is how many assets a printed report names.
const briefAssets = 5

// answer is all that was computed for a question.
type answer struct {
	*findings
	// advice is nil unless it was asked for, and the graph has assets.
	advice  *risk.Advice
	request risk.Request
	link    Link
}

func (a answer) view(name string) view.Answer {
	shown := view.Answer{Evidence: a.texts}
	shown.Findings = lists.Map(a.evidence, a.inWords)
	page := &shown.Report
	page.Answer = fmt.Sprintf("Probabilities of %s, given %s of evidence.", report.Count(len(a.model.Nodes), "node"), report.Count(len(a.evidence), "piece"))
	picture := a.picture(name)
	var assessment []report.Section
	if assets := a.assets(); len(assets) > 0 {
		worst := slices.MaxFunc(assets, func(x, y int) int { return cmp.Compare(a.chanceOf(x), a.chanceOf(y)) })
		page.Answer = fmt.Sprintf("The critical asset most at risk is %s, at %s. The expected loss is %s.", labelOf(&a.model.Nodes[worst]),
			report.Percent(a.chanceOf(worst)), loss(risk.Total(a.model, a.posterior), risk.Margin(a.model, a.posterior)))
		assessment = []report.Section{{ID: "assets", Title: "Critical assets", Tables: []report.Table{a.assetTable(assets)}}, {
			ID: "paths", Title: "Likeliest paths", Note: "The likeliest path to each critical asset is red in the picture.",
			Tables: []report.Table{{ID: "paths", Title: "Paths to critical assets", Table: ShowPaths(a.model, a.paths, &picture)}},
		}}
		for _, asset := range assets {
			shown.Worth += a.model.Nodes[asset].Value
		}
		shown.Assets, shown.AtRisk = len(assets), lists.Map(assets[:min(len(assets), briefAssets)], a.exposure)
		page.Support = []string{"On a graph this large, press Plan to have patches and isolations ranked."}
	} else if !a.model.HasTables() {
		page.Support = []string{"Give a node a value under Edit to see paths, and what to patch or isolate."}
	}
	if a.advice != nil {
		page.Support, shown.Offers = a.counsel(), a.offers()
		assessment = slices.Concat([]report.Section{a.order()}, assessment, []report.Section{a.actions()})
	}
	page.Support = append(page.Support, strings.Join(a.caveats(), " "))
	page.Sections = slices.Concat([]report.Section{{
		ID: report.InspectID, Title: "Probabilities", Graphs: []report.Graph{picture},
		Note: "Click a node to step it through its states as evidence. A heavy outline marks evidence, and a double one a critical asset.",
	}}, assessment, []report.Section{{
		ID: "posteriors", Title: "Every node", Tables: []report.Table{{ID: "posteriors", Title: "Each node's probability", Table: a.table()}},
	}})
	return shown
}

func (a answer) inWords(e infer.Evidence) string {
	node, likelihood := &a.model.Nodes[e.Node], slices.Max(e.Likelihood)
	text := labelOf(node) + " is " + node.StateNames()[slices.Index(e.Likelihood, likelihood)]
	if likelihood < 1 {
		text += ", with a certainty of " + report.Percent(likelihood)
	}
	return text
}

// loss words an expected loss, with its margin if it was sampled.
func loss(total, margin float64) string {
	if margin == 0 || total == 0 {
		return report.Round(total)
	}
	unit := math.Pow(10, math.Floor(math.Log10(margin)))
	return fmt.Sprintf("%s\u00a0±\u00a0%.*f", report.Round(total), max(0, -int(math.Round(math.Log10(unit)))), math.Ceil(margin/unit)*unit)
}

func (a answer) caveats() []string {
	caveats, assumed, closed := []string{a.posterior.Accuracy()}, false, 0
	for i := range a.model.Nodes {
		for _, exploit := range a.model.Nodes[i].Exploits {
			if assumed = assumed || exploit.Assumed; exploit.Closed() {
				closed++
			}
		}
	}
	if assumed {
		caveats = append(caveats, "Some of this graph's scores are assumed, not measured.")
	}
	if closed > 0 {
		caveats = append(caveats, fmt.Sprintf("Patches or isolations have closed %s.", report.Count(closed, "exploit")))
	}
	if closed > 0 && len(a.evidence) > 0 && !a.model.HasTables() {
		caveats = append(caveats, "The evidence may date from before that, and what has happened stays.")
	}
	return caveats
}

func (a answer) chanceOf(node int) float64 { return a.posterior.Marginals[node][1] }

// assets returns the critical assets of an attack graph, those with most at stake first.
func (f *findings) assets() []int {
	if f.model.HasTables() {
		return nil
	}
	assets := lists.Where(bayes.Indices(len(f.model.Nodes)), func(i int) bool { return f.model.Nodes[i].Value > 0 })
	stake := func(i int) float64 { return f.model.Nodes[i].Value * f.posterior.Marginals[i][1] }
	slices.SortStableFunc(assets, func(x, y int) int { return cmp.Compare(stake(y), stake(x)) })
	return assets
}

// afterPlan returns an asset's chance once the plan is applied, or NaN without one.
func (a answer) afterPlan(asset int) float64 {
	if a.advice == nil || a.advice.Planned == 0 {
		return math.NaN()
	}
	return a.advice.AfterPlan.Marginals[asset][1]
}

func (a answer) assetTable(assets []int) report.Table {
	type line struct {
		Asset       string  `json:"asset" label:"Asset"`
		Value       float64 `json:"value" label:"Value"`
		Probability float64 `json:"probability" label:"Probability" role:"chance"`
		Loss        float64 `json:"expected_loss" label:"Expected loss"`
		After       float64 `json:"probability_after_plan" label:"Probability after the plan" role:"chance"`
	}
	return report.Table{ID: "assets", Title: "Most at stake first", Table: tabular.Of(lists.Map(assets, func(i int) line {
		node := &a.model.Nodes[i]
		return line{node.Name, node.Value, a.chanceOf(i), node.Value * a.chanceOf(i), a.afterPlan(i)}
	}))}
}

func (a answer) exposure(asset int) view.Exposure {
	label := func(node int) string { return labelOf(&a.model.Nodes[node]) }
	exposure := view.Exposure{Asset: label(asset), Value: report.Round(a.model.Nodes[asset].Value), Chance: report.Percent(a.chanceOf(asset))}
	if after := a.afterPlan(asset); !math.IsNaN(after) {
		exposure.AfterPlan = report.Percent(after)
	}
	if at := slices.IndexFunc(a.paths, func(path risk.Path) bool { return path.Asset == asset }); at >= 0 {
		exposure.Path = lists.Map(a.paths[at].Nodes, label)
	}
	return exposure
}

func (a answer) picture(name string) report.Graph {
	picture := report.GraphOf(name, a.model)
	for i := range picture.Nodes {
		node, marginal := &a.model.Nodes[i], a.posterior.Marginals[i]
		paint := report.Paint{Ring: stateOf(a.evidence, i) >= 0, Link: a.link(EvidenceKey, a.stepped(i)...)}
		if node.Gate == bayes.Table {
			likeliest := slices.Index(marginal, slices.Max(marginal))
			state := node.States[likeliest]
			if samplefile.IsBin(state) { // half of a cut point would read as another number
				state = fmt.Sprint("bin ", likeliest+1)
			}
			paint.Reading = fmt.Sprintf("%.6s %s", state, report.Percent(marginal[likeliest]))
		} else {
			paint.Reading, paint.Heat = report.Percent(marginal[1]), marginal[1]
		}
		picture.Nodes[i].Label, picture.Nodes[i].Paint = labelOf(node), paint
	}
	return picture
}

// labelOf spells out a name that is a mere letter or number.
func labelOf(node *bayes.ModelNode) string {
	if len(node.Name) > 2 || node.Description == "" {
		return node.Name
	}
	return fmt.Sprintf("%s: %.28s", node.Name, node.Description)
}

// stateOf returns the state that evidence favours at a node, or -1.
func stateOf(evidence []infer.Evidence, node int) int {
	for _, e := range evidence {
		if e.Node == node {
			return slices.Index(e.Likelihood, slices.Max(e.Likelihood))
		}
	}
	return -1
}

// stepped returns the evidence with a node moved to its next state, or after
// the first freed. It counts down, so that a gate is "compromised" at one click.
func (a answer) stepped(node int) (texts []string) {
	for i, e := range a.evidence {
		if e.Node != node {
			texts = append(texts, a.texts[i])
		}
	}
	states := a.model.Nodes[node].StateNames()
	state := stateOf(a.evidence, node)
	if state < 0 {
		state = stateOf(a.refused, node)
	}
	if next := (state + len(states)) % (len(states) + 1); next < len(states) {
		texts = append(texts, a.model.Nodes[node].Name+"="+states[next])
	}
	return texts
}

func (a answer) table() tabular.Table {
	type line struct {
		Node        string  `json:"node" label:"Node"`
		State       string  `json:"state" label:"State"`
		Probability float64 `json:"probability" label:"Probability" role:"chance"`
		Substation  string  `json:"substation" label:"Substation" role:"parameter"`
		Description string  `json:"description" label:"Description"`
	}
	var lines []line
	for i := range a.model.Nodes {
		node := &a.model.Nodes[i]
		for state, name := range node.StateNames() {
			if node.Gate == bayes.Table || state == 1 {
				lines = append(lines, line{node.Name, name, a.posterior.Marginals[i][state], node.Substation, node.Description})
			}
		}
	}
	table := tabular.Of(lines)
	if a.posterior.Margins != nil { // Then each node is a gate, and has one line.
		table.Columns = append(slices.Clip(table.Columns), tabular.Column{Name: "margin", Label: "Margin (95%)", Chance: true})
		for i, margin := range a.posterior.Margins {
			table.Rows[i] = append(table.Rows[i], tabular.Number(margin))
		}
	}
	return table
}

// ShowPaths lights each asset's first path in the picture, and lists them all.
func ShowPaths(model *bayes.Model, paths []risk.Path, picture *report.Graph) tabular.Table {
	type line struct {
		Asset       string  `json:"asset" label:"Asset"`
		Path        string  `json:"path" label:"Path"`
		Needs       string  `json:"needs" label:"Also needs"`
		Probability float64 `json:"probability" label:"Probability" role:"chance"`
	}
	var lines []line
	seen, lit := map[int]bool{}, map[bayes.Edge]bool{}
	name := func(node int) string { return model.Nodes[node].Name }
	for _, path := range paths {
		for i := 1; i < len(path.Nodes) && !seen[path.Asset]; i++ {
			lit[bayes.Edge{From: path.Nodes[i-1], To: path.Nodes[i]}] = true
		}
		seen[path.Asset] = true
		steps, needs := lists.Map(path.Nodes, name), lists.Map(path.Needs, name)
		lines = append(lines, line{name(path.Asset), strings.Join(steps, " → "), strings.Join(needs, ", "), path.Probability})
	}
	for i, edge := range picture.Edges {
		picture.Edges[i].Lit = lit[bayes.Edge{From: edge.From, To: edge.To}]
	}
	return tabular.Of(lines)
}
