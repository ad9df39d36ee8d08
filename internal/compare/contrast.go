package compare

import (
	"fmt"
	"slices"

	"credence/internal/experiment"
	"credence/internal/report"
	"credence/internal/tabular"
)

// contrast is one run held against the baseline, on the rows that they share.
type contrast struct {
	*entry
	own, theirs []row
	// part names the method to which the rows are narrowed, or is "all".
	part string
	// paired means that both measured the same units.
	paired bool
	// unlike means that they faced different tasks, so that neither can win.
	unlike bool
	// byMethod means that rows were matched on the design's Method.
	byMethod bool
	// byFingerprint means that rows were matched on what they were judged on, as their data differ.
	byFingerprint bool
	// changes names the parameters in which the two have no value in common.
	changes []string
	// judge sets the rest.
	ownMean, theirMean float64
	difference         report.Estimate
	verdict            string
}

func (c *comparer) contrast(e *entry) contrast {
	k, base := contrast{entry: e, part: "all", paired: true}, c.baseline
	both := e.letter() + " and " + base.letter()
	warn := func(format string, details ...any) { c.warn(both+" "+format, details...) }
	if e.Kind != base.Kind {
		k.unlike = true
		warn("are of different kinds, so no difference is taken.")
		return k
	}
	if e.Version != base.Version {
		warn("ran on different versions (%s; %s), which may itself change results.", e.Version, base.Version)
	}
	settled := c.settled(e)
	for _, field := range e.Kind.Fields {
		if slices.Contains(settled, field.Name) && slices.Contains(c.design.Data, field.Name) {
			k.changes = append(k.changes, fmt.Sprintf("%s (%s against %s)", field.Label, e.shown(field.Name), base.shown(field.Name)))
		} else if c.decidesData(field.Name, e) && !e.sameSetting(base, field.Name) {
			k.paired, k.unlike = false, true
			warn("are not comparable: they were measured on different data (see “%s” below).", field.Label)
		}
	}
	k.byFingerprint = settled != nil
	redrawn := k.paired && !k.byFingerprint && !slices.ContainsFunc(c.design.Fixed, e.gives) && !e.sharesSeed(base)
	if redrawn {
		k.paired = false
		warn("have different seeds, and so different data: their difference is unpaired, and less sure.")
	}
	own, theirs := e.measured(c.metric.Name), base.measured(c.metric.Name)
	if len(own) == 0 || len(theirs) == 0 {
		return k
	}
	var shared []string
	for _, column := range c.parameters {
		if !e.has(column.Name) || !base.has(column.Name) || c.isAside(column.Name) {
			continue
		}
		if redrawn && (c.isReplicate(column) || column.Name == experiment.SeedField) {
			continue // one seed's third repeat is no partner of another's
		}
		ours, others := values(column.Name, e), values(column.Name, base)
		if slices.ContainsFunc(ours, func(cell tabular.Cell) bool {
			_, found := slices.BinarySearchFunc(others, cell, tabular.Cell.Compare)
			return found
		}) {
			shared = append(shared, column.Name)
			continue
		}
		change := fmt.Sprintf("%s (%s against %s)", column.Label, c.list(column.Name, ours), c.list(column.Name, others))
		isUnit := slices.Contains(c.design.Units, column.Name)
		isApart := slices.ContainsFunc(c.design.Apart, func(s experiment.Stratum) bool { return s.Column == column.Name })
		if isUnit || isApart && !slices.Contains(settled, column.Name) {
			k.paired, k.unlike = k.paired && !isUnit, true
			warn("are not comparable: they differ in %s.", change)
		} else {
			k.changes = append(k.changes, change)
		}
	}
	for _, name := range ownSettings(e, base) {
		if e.sets(name) && base.sets(name) && len(e.settings[name])+len(base.settings[name]) == 2 && !e.sameSetting(base, name) {
			k.changes = append(k.changes, fmt.Sprintf("%s (%s against %s)", name, e.shown(name), base.shown(name)))
		}
	}
	k.byMethod = slices.Contains(shared, c.design.Method)
	if k.byFingerprint {
		shared = append(shared, c.design.Fingerprint)
	}
	ownKey, theirKey := e.key(shared), base.key(shared)
	k.own, k.theirs = matching(own, ownKey, theirs, theirKey), matching(theirs, theirKey, own, ownKey)
	if len(k.own) < len(own) || len(k.theirs) < len(theirs) {
		warn("do not cover the same cases: their difference uses only the results that match, %d of %d in %s and %d of %d in %s.",
			len(k.own), len(own), e.letter(), len(k.theirs), len(theirs), base.letter())
	}
	return k
}

// decidesData reports whether a field says what a run and the baseline were measured on.
func (c *comparer) decidesData(field string, e *entry) bool {
	for given, fields := range c.design.DataWith {
		if slices.Contains(fields, field) && e.gives(given) && c.baseline.gives(given) {
			return true
		}
	}
	return slices.Contains(c.design.Data, field)
}

// matching returns the rows whose key is also that of one of the others.
func matching(rows []row, key func(row) uint64, others []row, otherKey func(row) uint64) []row {
	present := make(map[uint64]bool, len(others))
	for _, r := range others {
		present[otherKey(r)] = true
	}
	return rowsWhere(rows, func(r row) bool { return present[key(r)] })
}

// judge returns the contrast with the numbers and the verdict of its rows.
func (c *comparer) judge(k contrast) contrast {
	units, own := k.byUnit(k.own, c.metric.Name)
	otherUnits, theirs := c.baseline.byUnit(k.theirs, c.metric.Name)
	if k.paired {
		k.difference = report.Mean(report.Differences(units, own, otherUnits, theirs))
	} else {
		k.difference = report.Welch(own, theirs)
	}
	k.ownMean, k.theirMean, k.verdict = report.Mean(own).Value, report.Mean(theirs).Value, c.verdict(k, k.difference)
	return k
}

// gain is 1 where more of the metric is better, -1 where less is, and else 0.
func (c *comparer) gain() float64 {
	switch {
	case slices.Contains(c.design.Higher, c.metric.Name):
		return 1
	case slices.Contains(c.design.Lower, c.metric.Name):
		return -1
	}
	return 0
}

// The verdicts on a run beside the baseline.
const (
	incomparable = "not comparable"
	unknown      = "no shared results"
	same         = "the same"
	noInterval   = "no interval"
	unclear      = "may be chance"
	better       = "better"
	worse        = "worse"
	higher       = "higher"
	lower        = "lower"
)

func (c *comparer) verdict(k contrast, difference report.Estimate) string {
	switch gained := c.gain() * difference.Value; {
	case k.unlike:
		return incomparable
	case difference.Count == 0:
		return unknown
	case difference.Value == 0 && !(difference.High > 0):
		return same
	case difference.Range() == "":
		return noInterval
	case !difference.ExcludesZero():
		return unclear
	case gained > 0:
		return better
	case gained < 0:
		return worse
	case difference.Value > 0:
		return higher
	}
	return lower
}

func (k contrast) pairing() string {
	if k.paired {
		return "paired"
	}
	return "unpaired"
}

type differenceLine struct {
	Run        string  `json:"run" label:"Run"`
	Part       string  `json:"part" label:"Of"`
	Mean       float64 `json:"mean" label:"Mean"`
	Baseline   float64 `json:"baseline" label:"Baseline's"`
	Difference float64 `json:"difference" label:"Difference"`
	Low        float64 `json:"low" label:"95% from"`
	High       float64 `json:"high" label:"to"`
	Units      int     `json:"units" label:"Units"`
	Pairing    string  `json:"pairing" label:"Pairing"`
	Verdict    string  `json:"verdict" label:"Verdict"`
}

// parts returns the whole contrast, and then that of each method if it has several.
func (c *comparer) parts(k contrast) []contrast {
	parts := []contrast{k}
	if methods := k.groups(k.own, c.design.Method); k.byMethod && len(methods) > 1 {
		for _, method := range methods {
			narrowed := k
			narrowed.part, narrowed.own, narrowed.theirs = spell(method.Key), method.Items, c.baseline.where(k.theirs, c.design.Method, method.Key)
			parts = append(parts, c.judge(narrowed))
		}
	}
	return parts
}

func (c *comparer) differences(contrasts []contrast) report.Section {
	title := c.metric.Label + " minus that of " + c.baseline.title()
	chart := report.Chart{Title: title, Caption: c.caption(), X: report.Axis{Scale: report.Category}, Y: report.Axis{Label: "Difference in " + c.metric.Label}}
	var lines []differenceLine
	for _, k := range contrasts {
		series := k.series(report.Dots)
		for _, p := range c.parts(k) {
			d := p.difference
			lines = append(lines, differenceLine{k.title(), p.part, p.ownMean, p.theirMean, d.Value, d.Low, d.High, d.Count, k.pairing(), p.verdict})
			if d.Count == 0 {
				lines[len(lines)-1].Pairing = ""
			} else if !k.unlike {
				series.Points = append(series.Points, d.At(c.design.Labels.Of(c.design.Method, tabular.Text(p.part))))
			}
		}
		if len(series.Points) > 0 {
			chart.Series = append(chart.Series, series)
		}
	}
	table := c.table("differences", title, tabular.Of(lines))
	table.Labels = report.ValueLabels{"part": c.design.Labels[c.design.Method]}
	section := report.Section{
		ID: "differences", Title: "Differences from the baseline", Wide: true, Tables: []report.Table{table},
		Note: "Only results that match in the parameters which both runs share are used.",
	}
	if c.design.Unit != "" {
		section.Note += " Each " + c.design.Unit + " is one unit, and counts once."
	}
	if len(chart.Series) > 0 {
		zero := report.Series{Name: c.baseline.title(), Mark: report.Level, Colour: report.Muted, Dashed: true, Points: []report.Point{{Y: tabular.Number(0)}}}
		chart.Series = append(chart.Series, zero)
		section.Charts = []report.Chart{chart}
	}
	return section
}
