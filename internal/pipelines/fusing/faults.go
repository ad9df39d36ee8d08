package fusing

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"credence/internal/evaluate"
	"credence/internal/lists"
	"credence/internal/refusal"
	"credence/internal/report"
	"credence/internal/seed"
	"credence/internal/tabular"
	"credence/internal/words"
)

// together joins the locations that are faulty, or trusted, at once.
const together = "+"

func locationsOf(joined string) (locations []string) {
	for location := range strings.SplitSeq(joined, together) {
		if location = strings.TrimSpace(location); location != "" {
			locations = append(locations, location)
		}
	}
	return locations
}

// spelled returns joined locations as the data spells them, and whether it has them all.
func spelled(joined string, known []string) (_ string, all bool) {
	locations, all := locationsOf(joined), true
	for i := range locations {
		var found bool
		locations[i], found = words.Spelling(known, locations[i])
		all = all && found
	}
	return strings.Join(locations, together), all
}

// checkFaults takes, for each trial, the locations that take part in it.
func (s spec) checkFaults(heard [][]string) error {
	if s.FaultFrom >= s.FaultTo {
		return refusal.Field("fault_to", "must come after the fault's beginning")
	}
	if len(s.Faulty) > 0 && len(s.Faults) == 0 {
		return refusal.Field("faults", "choose a fault for the faulty sensors")
	}
	known := lists.Distinct(slices.Concat(heard...))
	for field, named := range [2][]string{s.Faulty, s.Trusted} {
		for _, location := range locationsOf(strings.Join(named, together)) {
			if _, found := words.Spelling(known, location); !found {
				return refusal.Field([2]string{"faulty", "trusted"}[field], "no location %q takes part, only %s", location, strings.Join(known, ", "))
			}
		}
	}
	for _, joined := range s.Faulty {
		if !slices.ContainsFunc(heard, func(present []string) bool { _, all := spelled(joined, present); return all }) {
			return refusal.Field("faulty", "no scenario has all of %s", joined)
		}
	}
	return nil
}

// withFaults adds, to each healthy way to decide, one for each fault on each of
// the present sensors that it is meant for.
func (s spec) withFaults(healthy []deciding, present []string) []deciding {
	targets := present
	if len(s.Faulty) > 0 {
		targets = nil
		for _, joined := range s.Faulty {
			if target, all := spelled(joined, present); all && !slices.Contains(targets, target) {
				targets = append(targets, target)
			}
		}
	}
	all := slices.Clone(healthy)
	faulty := vary(healthy, s.Faults, func(d *deciding, f evaluate.FaultKind) { d.Fault = f })
	for _, d := range vary(faulty, targets, func(d *deciding, t string) { d.Faulty = t }) {
		trusted := locationsOf(d.Trusted)
		// Trust is a promise that those sensors are sound.
		if len(trusted) > 0 && !slices.ContainsFunc(locationsOf(d.Faulty), func(l string) bool { return slices.Contains(trusted, l) }) {
			all = append(all, d)
		}
		d.Trusted = ""
		all = append(all, d)
	}
	return all
}

func (s spec) fault(on *detail, d deciding) evaluate.Fault {
	return evaluate.Fault{
		Kind: d.Fault, Locations: locationsOf(d.Faulty), During: evaluate.Between(on.Span, s.FaultFrom, s.FaultTo),
		Seed: seed.Derive(s.Seed, "fault", on.Scenario, d.Faulty),
	}
}

// nobody is the Distrusted of an adaptive result that doubted no sensor.
const nobody = "nobody"

// distrust words who was distrusted in how many of the rows, the commonest first.
func distrust(rows []row) string {
	var names []string
	for _, r := range rows {
		names = append(names, locationsOf(r.Result.Distrusted)...)
	}
	groups := lists.GroupBy(names, func(name string) string { return name })
	slices.SortStableFunc(groups, func(a, b lists.Group[string, string]) int { return len(b.Items) - len(a.Items) })
	parts := lists.Map(groups, func(g lists.Group[string, string]) string {
		return fmt.Sprintf("%s in %d of %d", g.Key, len(g.Items), len(rows))
	})
	return strings.Join(parts, ", ")
}

// whoWasDistrusted gives a sentence on the adaptive rule's faulty results, if there are any.
func whoWasDistrusted(v view) []string {
	var parts []string
	weighed := lists.Where(v.Rows, func(r row) bool { return r.Result.Fault != "" && r.Result.Distrusted != "" })
	for _, group := range lists.GroupBy(weighed, func(r row) string { return r.Result.Faulty }) {
		parts = append(parts, fmt.Sprintf("with %s faulty, %s", group.Key, distrust(group.Items)))
	}
	if parts == nil {
		return nil
	}
	return []string{"Distrusted at some time by adaptive discounting, counted in cases: " + strings.Join(parts, "; ") + "."}
}

func shareWrong(m metrics) float64 { return share(m.Wrong, m.Windows) }

func (c contender) sensors() int { return c.rows[0].Result.Sensors }

func worstOf(cases []contender) contender {
	return slices.MaxFunc(cases, func(a, b contender) int { return cmp.Compare(shareWrong(a.pooled), shareWrong(b.pooled)) })
}

// faultSections shows how each rule degrades, and words its worst cases.
func faultSections(v view) (sections []report.Section, worst []string) {
	// One liar of three is another problem than one of two, so they are not pooled.
	var cases []contender
	for _, alike := range lists.GroupBy(lists.Where(v.Rows, func(r row) bool { return r.Result.Fault != "" }), func(r row) int { return r.Result.Sensors }) {
		cases = append(cases, v.Spec.rank(alike.Items)...)
	}
	if len(cases) == 0 {
		return nil, nil
	}
	slices.SortStableFunc(cases, func(a, b contender) int {
		return cmp.Or(b.sensors()-a.sensors(), slices.Index(v.Spec.Rules, a.Rule)-slices.Index(v.Spec.Rules, b.Rule), cmp.Compare(a.title, b.title),
			slices.Index(v.Spec.Faults, a.Fault)-slices.Index(v.Spec.Faults, b.Fault), cmp.Compare(a.Faulty, b.Faulty))
	})
	titleOfCase := func(c contender) string { return c.title }
	titles := lists.Map(lists.GroupBy(cases, titleOfCase), func(method lists.Group[string, contender]) string { return method.Key })
	section := report.Section{
		ID: "faults", Title: "With faulty sensors",
		Note: "A point is the worst case over the sensors that were made faulty, with its interval over scenarios. The timeline below shows any one case.",
	}
	for _, count := range lists.GroupBy(cases, func(c contender) string {
		return fmt.Sprint(report.Count(len(locationsOf(c.Faulty)), "faulty sensor"), " of ", c.sensors())
	}) {
		chart := report.Chart{Title: count.Key, Caption: caption(v), X: report.Axis{Scale: report.Category}, Y: report.Axis{Label: "Share of windows wrong"}}
		var shares []string
		for _, method := range lists.GroupBy(count.Items, titleOfCase) {
			series := report.Series{Name: method.Key, Mark: report.Dots, Colour: report.Colour(slices.Index(titles, method.Key))}
			for _, fault := range lists.GroupBy(method.Items, func(c contender) evaluate.FaultKind { return c.Fault }) {
				c := worstOf(fault.Items)
				point := pooledEstimate(c.rows, shareWrong).At(tabular.Text(titleOf(evaluate.FaultChoices, c.Fault)))
				point.Note = c.Faulty
				series.Points = append(series.Points, point)
			}
			if len(chart.Series) < maxCharted {
				chart.Series = append(chart.Series, series)
				shares = append(shares, fmt.Sprintf("%s %.1f%%", method.Key, 100*shareWrong(worstOf(method.Items).pooled)))
			}
		}
		section.Charts = append(section.Charts, chart)
		worst = append(worst, fmt.Sprintf("Windows wrong at worst, with %s: %s.", chart.Title, strings.Join(shares, "; ")))
	}
	type line struct {
		Method     string             `json:"method" label:"Method" role:"parameter"`
		Fault      evaluate.FaultKind `json:"fault" label:"Fault" role:"parameter"`
		Faulty     string             `json:"faulty" label:"Faulty" role:"parameter"`
		Sensors    int                `json:"sensors" label:"Of sensors" role:"parameter"`
		Share      float64            `json:"share_wrong" label:"Share wrong"`
		Wrong      int                `json:"wrong" label:"Wrong"`
		Windows    int                `json:"windows" label:"Windows"`
		F1         float64            `json:"f1" label:"F1"`
		Missed     int                `json:"attacks_missed" label:"Attacks missed"`
		Distrusted string             `json:"distrusted" label:"Distrusted, in scenarios"`
	}
	lines := lists.Map(cases, func(c contender) line {
		m := c.pooled
		return line{c.title, c.Fault, c.Faulty, c.sensors(), shareWrong(m), m.Wrong, m.Windows, m.F1, m.Missed, distrust(c.rows)}
	})
	section.Tables = []report.Table{{ID: "faults", Title: "Every fault. " + caption(v), Table: tabular.Of(lines), Stacks: true}}
	return []report.Section{section}, append(whoWasDistrusted(v), worst...)
}
