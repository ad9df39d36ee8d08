package netfile

import (
	"fmt"
	"regexp"
	"slices"

	"credence/internal/bayes"
	"credence/internal/words"
)

// GuessedAssets starts the note that holds until someone chooses the assets.
const GuessedAssets = "MulVAL's files do not mark the goals."

var factPredicate = regexp.MustCompile(`^(\w+)\(.*\)$`)

// LikelyAssets marks the nodes to offer as critical assets: those that are, those at which
// attacks end, and MulVAL's facts with an asset's predicate, as one goal may lie on the way to another.
func LikelyAssets(model *bayes.Model) []bool {
	likely := slices.Repeat([]bool{true}, len(model.Nodes))
	for node, parents := range model.Families() {
		for _, parent := range parents {
			likely[parent] = likely[parent] && parent == node
		}
	}
	predicates, wanted := make([]string, len(model.Nodes)), map[string]bool{}
	for i, node := range model.Nodes {
		if fact := factPredicate.FindStringSubmatch(node.Description); fact != nil {
			predicates[i], wanted[fact[1]] = fact[1], wanted[fact[1]] || node.Value > 0
		}
	}
	for i, node := range model.Nodes {
		likely[i] = node.Value > 0 || wanted[predicates[i]] || likely[i] && len(node.Exploits) > 0
	}
	return likely
}

func noteOnGoals(model *bayes.Model) string {
	var others []string
	for i, likely := range LikelyAssets(model) {
		if likely && model.Nodes[i].Value == 0 {
			others = append(others, model.Nodes[i].Name)
		}
	}
	note := GuessedAssets + " The critical assets were told from its numbering, and each has a value of 1."
	if len(others) > 0 {
		note += fmt.Sprintf(" These may be goals on the way to another, and were not made assets: %s.", words.ListSome(others, 20))
	}
	return note
}
