package fusing

import (
	"fmt"

	"credence/internal/detect"
	"credence/internal/halt"
	"credence/internal/lists"
	"credence/internal/words"
)

// ignored says what the evaluation's baselines left out, or raise no alarm for.
// Each held-out scenario meets a baseline of its own, so a sentence names those for which it holds, unless that is all.
func ignored(v view) []string {
	type note struct{ sentence, scenario string }
	var notes []note
	trials := lists.GroupBy(lists.Where(v.Rows, func(r row) bool { return r.Trial.Classifier == detect.BaselineMethod }), scenarioOf)
	for _, scenario := range trials {
		for _, sentence := range halt.Must(v.Detail(scenario.Items[0].Number)).Ignores {
			notes = append(notes, note{sentence, scenario.Key})
		}
	}
	return lists.Map(lists.GroupBy(notes, func(n note) string { return n.sentence }), func(alike lists.Group[string, note]) string {
		if len(alike.Items) == len(trials) {
			return alike.Key
		}
		return fmt.Sprintf("Scoring %s: %s", words.ListSome(lists.Map(alike.Items, func(n note) string { return n.scenario }), 3), alike.Key)
	})
}
