// Package asking answers questions about a stored graph: what is compromised,
// by which paths, and what to do about it.
package asking

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"credence/internal/bayes"
	"credence/internal/bayes/infer"
	"credence/internal/bayes/risk"
	"credence/internal/lists"
	"credence/internal/report"
	"credence/internal/tabular"
	"credence/internal/view"
)

// Question is what a page's URL asks.
type Question struct {
	// Evidence holds texts such as "A=compromised" and "B=safe~0.8".
	Evidence []string
	// Budget limits the cost of the best set of actions.
	Budget float64
	// Advise asks for the ranking of actions, which costs more than the rest.
	Advise bool
	// Link returns the address of the same question with other evidence.
	Link func(evidence []string) string
}

const pathsPerAsset = 3

type answer struct {
	Question
	network *infer.Network
	model   *bayes.Model
	// evidence is Question.Evidence as read, and refused the pieces that were read but cannot hold.
	evidence, refused []infer.Evidence
	posterior         infer.Posterior
}

// Ask answers a question. It leaves out each piece of evidence that cannot be
// read, or cannot hold beside those before it.
func Ask(ctx context.Context, name string, network *infer.Network, question Question) (view.Answer, error) {
	a := answer{Question: question, network: network, model: network.Model()}
	refusal := a.observe(ctx, question.Evidence)
	if refusal != nil {
		if err := a.observe(ctx, nil); err != nil {
			return view.Answer{}, err
		}
		refusal = a.observeEach(ctx, question.Evidence)
	}
	page, err := a.report(ctx, name)
	return view.Answer{Report: page, Evidence: a.Evidence, Refusal: refusal}, cmp.Or(err, ctx.Err())
}

// observe replaces the evidence, unless it gives an error.
func (a *answer) observe(ctx context.Context, texts []string) error {
	evidence, err := ParseEvidence(a.model, texts)
	if err != nil {
		return err
	}
	posterior, err := a.network.Posteriors(ctx, evidence)
	if err == nil {
		a.Evidence, a.evidence, a.posterior = texts, evidence, posterior
	}
	return err
}

func (a *answer) observeEach(ctx context.Context, texts []string) error {
	var faults []error
	for _, text := range texts {
		if err := a.observe(ctx, append(slices.Clip(a.Evidence), text)); err != nil {
			parsed, _ := ParseEvidence(a.model, []string{text})
			a.refused, faults = append(a.refused, parsed...), append(faults, fmt.Errorf("%s is not used: %w", text, err))
		}
	}
	return errors.Join(faults...)
}

func (a answer) report(ctx context.Context, name string) (page report.Page, err error) {
	method := "Exact, by junction tree."
	if !a.posterior.Exact {
		method = "Approximate: this graph is too densely connected for exact inference."
	}
	page.Answer = fmt.Sprintf("Probabilities of %s, given %s of evidence.", report.Count(len(a.model.Nodes), "node"), report.Count(len(a.evidence), "piece"))
	page.Support = []string{method}
	picture := a.picture(name)
	var advice []report.Section
	if !a.model.HasTables() {
		if advice, err = a.assess(ctx, &page, &picture); err != nil {
			return page, err
		}
	}
	page.Sections = slices.Concat([]report.Section{{
		ID: report.InspectID, Title: "Probabilities", Graphs: []report.Graph{picture},
		Note: "Click a node to step it through its states as evidence. A heavy outline marks evidence, and a double one a critical asset.",
	}}, advice, []report.Section{{ID: "posteriors", Title: "Every node", Tables: []report.Table{{ID: "posteriors", Title: method, Table: a.table()}}}})
	return page, nil
}

func (a answer) picture(name string) report.Graph {
	picture := report.GraphOf(name, a.model)
	if !picture.Drawable() {
		return picture
	}
	for i := range picture.Nodes {
		node, marginal := &a.model.Nodes[i], a.posterior.Marginals[i]
		paint := report.Paint{Ring: stateOf(a.evidence, i) >= 0, Link: a.Link(a.stepped(i))}
		if node.Gate == bayes.Table {
			likeliest := slices.Index(marginal, slices.Max(marginal))
			paint.Reading = fmt.Sprintf("%.6s %s", node.States[likeliest], report.Percent(marginal[likeliest]))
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
			texts = append(texts, a.Evidence[i])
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
	return tabular.Of(lines)
}

// assess words the risk, lights the likeliest paths, and ranks what to do.
func (a answer) assess(ctx context.Context, page *report.Page, picture *report.Graph) ([]report.Section, error) {
	var assets []int
	for i := range a.model.Nodes {
		if a.model.Nodes[i].Value > 0 {
			assets = append(assets, i)
		}
		if slices.ContainsFunc(a.model.Nodes[i].Exploits, func(e bayes.Exploit) bool { return e.Assumed }) && len(page.Support) == 1 {
			page.Support = append(page.Support, "Some of this graph's scores are assumed, not measured.")
		}
	}
	if len(assets) == 0 {
		page.Support = append(page.Support, "Give a node a value under Edit to see paths, and what to patch or isolate.")
		return nil, nil
	}
	worst := slices.MaxFunc(assets, func(x, y int) int { return cmp.Compare(a.posterior.Marginals[x][1], a.posterior.Marginals[y][1]) })
	page.Answer = fmt.Sprintf("The critical asset most at risk is %s, at %s. The expected loss is %s.",
		labelOf(&a.model.Nodes[worst]), report.Percent(a.posterior.Marginals[worst][1]), report.Round(risk.Total(a.model, a.posterior)))
	paths := risk.Paths(a.model, a.posterior, a.evidence, pathsPerAsset)
	sections := []report.Section{{
		ID: "paths", Title: "Likeliest paths", Note: "The likeliest path to each critical asset is red in the picture.",
		Tables: []report.Table{{ID: "paths", Title: "Paths to critical assets", Table: ShowPaths(a.model, paths, picture)}},
	}}
	if !a.Advise {
		page.Support = append(page.Support, "On a graph this large, set a budget to have patches and isolations ranked.")
		return sections, nil
	}
	actions, plan, err := a.advise(ctx)
	page.Support = slices.Insert(page.Support, 0, plan)
	return append(sections, actions), err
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

func (a answer) advise(ctx context.Context) (section report.Section, plan string, err error) {
	ranking, err := risk.Rank(ctx, a.network, a.evidence)
	if err != nil {
		return section, "", err
	}
	best, err := risk.Best(ctx, a.network, a.evidence, a.Budget)
	if err != nil {
		return section, "", err
	}
	type line struct {
		Action  string  `json:"action" label:"Action" role:"parameter"`
		Name    string  `json:"name" label:"Of"`
		Removed float64 `json:"risk_removed" label:"Risk removed"`
		Share   float64 `json:"share_removed" label:"Share of all risk"`
		Cost    float64 `json:"cost" label:"Cost"`
		Chosen  bool    `json:"in_best_set" label:"In the best set"`
	}
	lines := lists.Map(ranking.Effects, func(e risk.Effect) line {
		return line{string(e.Kind), e.Name, e.Removed, e.Removed / ranking.Baseline, e.Cost, slices.Contains(best.Actions, e.Action)}
	})
	plan = fmt.Sprintf("Within a budget of %v, no action lowers the risk.", a.Budget)
	if len(best.Actions) > 0 {
		steps := lists.Map(best.Actions, func(action risk.Action) string { return fmt.Sprint(action.Kind, " ", action.Name) })
		share := report.Percent(best.Removed / (best.Removed + best.Remaining))
		plan = fmt.Sprintf("Within a budget of %v: %s. That removes %s of the risk.", a.Budget, strings.Join(steps, ", "), share)
	}
	if !best.Optimal {
		plan += " These figures are estimates, and a better set may exist."
	}
	return report.Section{
		ID: "actions", Title: "Patches and isolations",
		Note:   "Each is an intervention: it blocks what has not happened yet, and changes no belief about what led up to it.",
		Tables: []report.Table{{ID: "actions", Title: "Each action alone, best first", Table: tabular.Of(lines)}},
	}, plan, nil
}
