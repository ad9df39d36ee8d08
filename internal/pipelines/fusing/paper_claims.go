package fusing

import (
	"fmt"
	"slices"

	"credence/internal/classify"
	"credence/internal/detect"
	"credence/internal/fusion"
	"credence/internal/report"
)

// study is the rows of one protocol.
type study map[configuration][]row

func studyOf(rows []row, p protocol) study {
	s := study{}
	for _, r := range rows {
		if r.Trial.Split == p.split && r.Trial.Labels == p.labels {
			c := configurationOf(r)
			c.Split, c.Labels, c.Features = "", "", ""
			s[c] = append(s[c], r)
		}
	}
	return s
}

// change departs from the paper's usual configuration in one respect.
type change func(*configuration)

func usual(*configuration)                   {}
func byDomain(c *configuration)              { c.Architecture = detect.ByLocationAndDomain }
func selected(c *configuration)              { c.Selection = nsga2 }
func rule(name string) change                { return func(c *configuration) { c.Rule = name } }
func window(seconds float64) change          { return func(c *configuration) { c.Window = seconds } }
func criterion(name fusion.Criterion) change { return func(c *configuration) { c.Criterion = name } }

// rows returns the classifiers' rows under the usual configuration, changed.
func (s study) rows(classifiers []string, changes ...change) (rows []row) {
	for _, classifier := range classifiers {
		c := configuration{scoring{Classifier: classifier, Architecture: detect.ByLocation, Selection: noSelection}, usualDeciding}
		for _, change := range changes {
			change(&c)
		}
		rows = append(rows, s[c]...)
	}
	return rows
}

func accuracy(m metrics) float64 { return m.Accuracy }

func (s study) verdicts() (verdicts []report.Verdict) {
	claim := func(text, evidence string, leads ...report.Estimate) {
		figures := make([]any, len(leads))
		for i, lead := range leads {
			if figures[i] = lead; lead.Count == 0 {
				return // its trials have not run yet
			}
		}
		verdicts = append(verdicts, report.Verdict{Claim: text, Finding: report.Positive(leads...), Evidence: fmt.Sprintf(evidence, figures...)})
	}
	all, trees := s.rows(paperClassifiers), s.rows(treeClassifiers)
	claim("The pignistic criterion is best.",
		"Its accuracy leads belief's by %s and plausibility's by %s. At a threshold of 0.5 the GBT makes the same decisions as it does, by identity.",
		lead(all, s.rows(paperClassifiers, criterion("belief")), accuracy), lead(all, s.rows(paperClassifiers, criterion("plausibility")), accuracy))

	var rival string
	var narrowest report.Estimate
	for _, other := range paperClassifiers {
		if margin := lead(trees, s.rows([]string{other}), f1); !slices.Contains(treeClassifiers, other) && (rival == "" || margin.Low < narrowest.Low) {
			rival, narrowest = other, margin
		}
	}
	claim("Trees and forests are best.", "Their F1 leads that of the closest rival, "+titleOf(classify.Choices, rival)+", by %s.", narrowest)
	claim("The disjunctive rule is best.",
		"With trees and forests its F1 leads Dempster's by %s and the cautious rule's by %s. "+
			"Its pignistic decisions are those of Bayesian fusion with a flat prior, by identity.",
		lead(trees, s.rows(treeClassifiers, rule("dempster")), f1), lead(trees, s.rows(treeClassifiers, rule("cautious")), f1))
	claim("FLD beats FL.", "Over all classifiers its F1 leads by %s.", lead(s.rows(paperClassifiers, byDomain), all, f1))
	tree := treeClassifiers[:1]
	claim("Longer windows help.", "With a decision tree, 20 s windows lead 5 s ones in F1 by %s.", lead(s.rows(tree, window(20)), s.rows(tree, window(5)), f1))
	claim("Feature selection helps.", "With trees and forests it gains %s in F1.", lead(s.rows(treeClassifiers, selected), trees, f1))
	return verdicts
}
