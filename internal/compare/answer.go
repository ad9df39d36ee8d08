package compare

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"credence/internal/lists"
	"credence/internal/report"
)

// leadingVerdicts come first in an answer, in this order.
var leadingVerdicts = []string{better, worse, higher, lower, noInterval, unclear, same}

// findings returns the contrasts that have a verdict: a clear difference before
// an unclear one, and then the larger first. Without intervals, the best leads.
func (c *comparer) findings(contrasts []contrast) []contrast {
	findings := lists.Where(contrasts, func(k contrast) bool { return slices.Contains(leadingVerdicts, k.verdict) })
	size := func(f contrast) float64 {
		if f.difference.ExcludesZero() || c.gain() == 0 {
			return math.Abs(f.difference.Value)
		}
		return c.gain() * f.difference.Value
	}
	slices.SortStableFunc(findings, func(a, b contrast) int {
		return cmp.Or(slices.Index(leadingVerdicts, a.verdict)-slices.Index(leadingVerdicts, b.verdict), cmp.Compare(size(b), size(a)))
	})
	return findings
}

func (c *comparer) sentence(f contrast) string {
	wording := "“%s” is " + f.verdict + " than “%s”"
	switch f.verdict {
	case same:
		wording = "“%s” equals “%s”"
	case unclear:
		wording = "No clear difference between “%s” and “%s”"
	case noInterval:
		wording = "“%s” differs from “%s”"
	}
	own, theirs := report.Round(f.ownMean), report.Round(f.theirMean)
	return fmt.Sprintf(wording+": %s %s against %s.", f.title(), c.baseline.title(), c.metric.Label, own, theirs)
}

func (c *comparer) answer(contrasts []contrast) report.Page {
	findings := c.findings(contrasts)
	if len(findings) == 0 {
		if !slices.ContainsFunc(contrasts, func(k contrast) bool { return !k.unlike }) {
			return report.Page{Answer: fmt.Sprintf("The runs are not comparable: none faced the same task as “%s”.", c.baseline.title())}
		}
		return report.Page{Answer: fmt.Sprintf("No run has results that can be held against those of “%s”.", c.baseline.title())}
	}
	lead := findings[0]
	page := report.Page{Answer: c.sentence(lead)}
	support := func(format string, details ...any) {
		page.Support = append(page.Support, fmt.Sprintf(format, details...))
	}
	if d := lead.difference; d.Range() == "" {
		support("There is no interval, as that takes two independent measurements or more.")
	} else {
		support("The difference is %s, %s, over %s that count equally.", d, lead.pairing(), report.Count(d.Count, c.design.Unit))
	}
	if lead.byFingerprint {
		support("Their data differ, so only results with the same windows and true labels are paired.")
	}
	if len(lead.changes) > 0 {
		support("They differ in %s.", strings.Join(lead.changes, " and "))
	}
	if pooled := c.pooled(lead); len(pooled) > 0 {
		support("Averaged over: %s. The filters below narrow that.", strings.Join(pooled, ", "))
	}
	for _, other := range findings[1:] {
		support("%s", c.sentence(other))
	}
	if len(findings) > 1 {
		support("Picking one of %d runs overstates its difference, and the intervals do not allow for that.", len(findings))
	}
	if caption := c.caption(); caption != "" {
		support("%s.", caption)
	}
	return page
}

// pooled names the parameters over whose values a contrast averages.
func (c *comparer) pooled(k contrast) (labels []string) {
	for _, column := range c.telling() {
		if !slices.Contains(c.design.Units, column.Name) &&
			max(len(k.column(column.Name).Distinct(k.own)), len(c.baseline.column(column.Name).Distinct(k.theirs))) > 1 {
			labels = append(labels, column.Label)
		}
	}
	return labels
}
