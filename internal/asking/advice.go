package asking

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"strings"

	"credence/internal/bayes"
	"credence/internal/bayes/risk"
	"credence/internal/lists"
	"credence/internal/refusal"
	"credence/internal/report"
	"credence/internal/tabular"
	"credence/internal/view"
	"credence/internal/words"
)

// OrderID is the ID of the section with the order of work, and of its table.
const OrderID = "order"

// namedActions is how many actions a sentence names.
const namedActions = 4

// Applying returns the edit that takes so many steps of a question's order of work, or with 0
// its plan, and the expected loss that they leave. It refuses a question that is not used whole.
func (s *Service) Applying(ctx context.Context, graph view.Graph, question Question, steps int) (func(*bayes.Model) (string, error), float64, error) {
	question.Advise = true
	a, err := s.answer(ctx, graph, question)
	if err != nil {
		return nil, 0, err
	}
	if err := a.faults(); err != nil {
		return nil, 0, refusal.Wrap(err)
	}
	if a.advice == nil || cmp.Or(steps, a.advice.Planned) == 0 {
		return nil, 0, refusal.Errorf("there is no plan to apply: within this budget, no action lowers the risk")
	}
	if steps = cmp.Or(steps, a.advice.Planned); steps < 1 || steps > len(a.advice.Steps) {
		return nil, 0, refusal.Field("steps", "must be from 1 to %d", len(a.advice.Steps))
	}
	left, err := a.advice.Left(ctx, a.evidence, steps)
	note := fmt.Sprintf("Applied: %s. Expected loss %s → %s", a.named(steps), report.Round(a.advice.Baseline), report.Round(left))
	if len(a.texts) > 0 {
		note += ", given " + words.ListSome(a.texts, namedActions)
	}
	return func(model *bayes.Model) (string, error) {
		a.advice.Apply(model, steps)
		return note, nil
	}, left, err
}

func (a answer) named(steps int) string {
	return words.ListSome(lists.Map(a.advice.Steps[:steps], risk.Step.String), namedActions)
}

func (a answer) shareRemoved(remaining float64) float64 { return max(0, 1-remaining/a.advice.Baseline) }

// preparatory marks the steps that remove little until the next ones are taken.
func (a answer) preparatory() []bool {
	steps := a.advice.Steps
	marks, payoff := make([]bool, len(steps)), 0.0
	for i, step := range slices.Backward(steps) {
		before := a.advice.Baseline
		if i > 0 {
			before = steps[i-1].Remaining
		}
		if marks[i] = before-step.Remaining < payoff/5; !marks[i] {
			payoff = before - step.Remaining
		}
	}
	return marks
}

// counsel words the plan, how far the order goes beyond it, and the best isolation.
func (a answer) counsel() []string {
	advice, kind := a.advice, "patch"
	if a.request.Isolating {
		kind = "action"
	}
	plan := fmt.Sprintf("No %s lowers the risk.", kind)
	if len(advice.Steps) > 0 {
		plan = fmt.Sprintf("A budget of %v is too small to lower the risk.", a.request.Budget)
	}
	if advice.Planned > 0 {
		last := advice.Steps[advice.Planned-1]
		plan = fmt.Sprintf("Within a budget of %v: %s. That removes %s of the risk, and leaves %s.",
			a.request.Budget, a.named(advice.Planned), report.Percent(a.shareRemoved(last.Remaining)), loss(last.Remaining, last.Margin))
	}
	if !advice.Optimal {
		plan += " A better plan may exist."
	}
	if steps := len(advice.Steps); steps > advice.Planned {
		share, cost := report.Percent(a.shareRemoved(advice.Steps[steps-1].Remaining)), 0.0
		for _, step := range advice.Steps {
			cost += step.Cost
		}
		plan += fmt.Sprintf(" The whole order of work removes %s in %s, at a cost of %s.", share, report.Count(steps, "step"), report.Round(cost))
	}
	at := slices.IndexFunc(advice.Effects, func(e risk.Effect) bool { return e.Kind == risk.Isolate })
	if at < 0 || a.request.Isolating {
		return []string{plan}
	}
	best := advice.Effects[at]
	return []string{plan, fmt.Sprintf("If a patch must wait: isolating %s alone removes %s.", best.Name, report.Percent(best.Removed/advice.Baseline))}
}

func (a answer) offers() (offers []view.Offer) {
	for i, step := range a.advice.Steps {
		offer := view.Offer{Steps: i + 1, Label: fmt.Sprint("Steps 1 to ", i+1), Planned: i+1 == a.advice.Planned}
		if i == 0 {
			offer.Label = "Step 1"
		}
		if offer.Planned {
			offer.Label += " (the plan)"
		}
		if offer.Label += ": risk left "; !step.Promised {
			offer.Label += "about "
		}
		offer.Label += report.Round(step.Remaining)
		offers = append(offers, offer)
	}
	return offers
}

// ruleOut gives a table, whose kind and name of an action are from that column on, a link to the question without it.
func (a answer) ruleOut(column int) func(row []tabular.Cell) (label, url string) {
	return func(row []tabular.Cell) (label, url string) {
		action := risk.Action{Kind: risk.Kind(row[column].String()), Name: row[column+1].String()}
		return "Rule out", a.link(WithoutKey, append(slices.Clip(a.request.Without), action.String())...)
	}
}

func (a answer) order() report.Section {
	type line struct {
		Step      int     `json:"step" label:"Step"`
		Action    string  `json:"action" label:"Action"`
		Name      string  `json:"name" label:"What"`
		Cost      float64 `json:"cost" label:"Cost"`
		Remaining float64 `json:"risk_left" label:"Risk left"`
		Margin    float64 `json:"margin" label:"Margin (95%)"`
		Removed   int     `json:"percent_removed" label:"% removed so far"`
		Note      string  `json:"note" label:"Note"`
	}
	point := func(step int, left float64, note string) report.Point {
		return report.Point{X: tabular.Number(float64(step)), Y: tabular.Number(left), Note: note}
	}
	var lines []line
	preparatory := a.preparatory()
	curve := []report.Point{point(0, a.advice.Baseline, "now")}
	for i, step := range a.advice.Steps {
		var notes []string
		if i < a.advice.Planned {
			notes = append(notes, "in the plan")
		}
		if preparatory[i] {
			notes = append(notes, "pays off with the next")
		}
		if step.Superseded {
			notes = append(notes, "needless if all are done")
		}
		if !step.Promised {
			notes = append(notes, "estimated")
		}
		margin, removed := cmp.Or(step.Margin, math.NaN()), int(math.Round(100*a.shareRemoved(step.Remaining)))
		if step.Remaining > 0 {
			removed = min(removed, 99)
		}
		lines = append(lines, line{i + 1, string(step.Kind), step.Name, step.Cost, step.Remaining, margin, removed, strings.Join(notes, "; ")})
		curve = append(curve, point(i+1, step.Remaining, step.String()))
	}
	section := report.Section{
		ID: OrderID, Title: "Order of work", Note: "The plan for the budget comes first, then what removes most of the remaining risk for its cost.",
		Tables: []report.Table{{ID: OrderID, Title: "The risk left after each step and those before it", Table: tabular.Of(lines), Button: a.ruleOut(1)}},
	}
	if len(lines) == 0 {
		section.Note = "Nothing that is allowed lowers the risk. What has already happened cannot be prevented, and no action closes a leak."
		return section
	}
	section.Wide, section.Charts = true, []report.Chart{{
		Title: "Risk left after each step", Short: true,
		X: report.Axis{Label: "Steps taken"}, Y: report.Axis{Label: "Expected loss", Domain: []float64{0, a.advice.Baseline}},
		Series: []report.Series{
			{Name: "order of work", Mark: report.Line, Colour: report.Muted, Points: lists.Spaced(curve, report.MaxOptions)},
			{Name: "plan for the budget", Mark: report.Line, Points: lists.Spaced(curve[:a.advice.Planned+1], report.MaxOptions)},
		},
	}}
	return section
}

func (a answer) actions() report.Section {
	type line struct {
		Action  string  `json:"action" label:"Action" role:"parameter"`
		Name    string  `json:"name" label:"What"`
		Removed float64 `json:"risk_removed" label:"Risk removed"`
		Share   float64 `json:"share_removed" label:"Share of all risk"`
		Cost    float64 `json:"cost" label:"Cost"`
		Chosen  bool    `json:"in_best_set" label:"In the plan"`
	}
	planned := lists.Positions(lists.Map(a.advice.Steps[:a.advice.Planned], func(step risk.Step) risk.Action { return step.Action }))
	lines := lists.Map(a.advice.Effects, func(e risk.Effect) line {
		_, chosen := planned[e.Action]
		return line{string(e.Kind), e.Name, e.Removed, e.Removed / a.advice.Baseline, e.Cost, chosen}
	})
	title := "Each action alone, best first"
	if !a.advice.Exact {
		title += ", estimated by sampling"
	}
	return report.Section{
		ID: "actions", Title: "Patches and isolations",
		Note:   "Each blocks what has not happened yet. A patch closes an exploit, and an isolation closes every exploit that starts at a node.",
		Tables: []report.Table{{ID: "actions", Title: title, Table: tabular.Of(lines), Button: a.ruleOut(0)}},
	}
}
