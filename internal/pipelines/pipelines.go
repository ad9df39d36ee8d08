// Package pipelines registers the kinds of experiment, and reads specs.
package pipelines

import (
	"bytes"
	"io"
	"slices"
	"strings"

	"credence/internal/experiment"
	"credence/internal/lists"
	"credence/internal/pipelines/fusing"
	"credence/internal/pipelines/learning"
	"credence/internal/pipelines/triaging"
	"credence/internal/refusal"
)

// Kinds lists every kind of experiment, in the order in which to offer them.
var Kinds = []*experiment.Kind{
	triaging.Triage,
	learning.FromAlerts,
	learning.Sweep,
	fusing.Evaluation,
	fusing.Baseline,
	fusing.Detection,
	learning.Score,
	learning.Paper,
	fusing.Paper,
	fusing.Training,
}

// Offered groups the kinds that a user starts from a form, by their purpose. Training starts from an evaluation's page.
func Offered() []lists.Group[string, *experiment.Kind] {
	groups := []lists.Group[string, *experiment.Kind]{
		{Key: "Make sense of alerts", Items: []*experiment.Kind{triaging.Triage, learning.FromAlerts}},
		{Key: "Detect attacks", Items: []*experiment.Kind{fusing.Baseline, fusing.Evaluation, fusing.Detection}},
	}
	rest := lists.Where(Kinds, func(kind *experiment.Kind) bool {
		return kind != fusing.Training && !slices.Contains(groups[0].Items, kind) && !slices.Contains(groups[1].Items, kind)
	})
	return append(groups, lists.Group[string, *experiment.Kind]{Key: "Study the methods", Items: rest})
}

// Find returns the named kind.
func Find(name string) (*experiment.Kind, bool) {
	for _, kind := range Kinds {
		if strings.EqualFold(kind.Name, name) {
			return kind, true
		}
	}
	return nil, false
}

// BuiltInMethods lists the names that a user's method cannot take.
func BuiltInMethods() (names []string) {
	for _, kind := range Kinds {
		for _, field := range lists.Where(kind.Fields, func(f experiment.Field) bool { return f.Role != "" }) {
			names = append(names, field.Choices.Values()...)
		}
	}
	return names
}

// Parse reads a spec in JSON. A bad one gives a refusal.
func Parse(r io.Reader) (experiment.Spec, error) {
	settings, err := experiment.ReadSettings(r)
	if err != nil {
		return nil, err
	}
	if at := slices.IndexFunc(settings, func(s experiment.Setting) bool { return s.Name == "kind" }); at >= 0 {
		if kind, ok := Find(strings.Join(settings[at].Texts, ",")); ok {
			return kind.New(slices.Delete(settings, at, at+1))
		}
	}
	names := lists.Map(Kinds, func(kind *experiment.Kind) string { return kind.Name })
	return nil, refusal.Field("kind", "must be one of %s", strings.Join(names, ", "))
}

// Restore reads a spec that a run stored.
func Restore(stored []byte) (experiment.Spec, error) { return Parse(bytes.NewReader(stored)) }
