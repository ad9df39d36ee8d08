// Package calculator combines typed mass functions by every rule, and reports
// the results side by side.
package calculator

import "net/url"

// The keys of an Input in a URL's query.
const (
	HypothesesKey = "hypotheses"
	SourcesKey    = "sources"
)

// Input is what the user typed: a list of hypotheses, and a line per source.
type Input struct {
	Hypotheses string `query:"hypotheses" required:"true" example:"attack, normal"`
	Sources    string `query:"sources" required:"true" doc:"A line for each source" example:"Router: attack: 0.7, normal: 0.1"`
}

// InputOf returns the input in a query, or the first example if it has none.
func InputOf(query url.Values) Input {
	if !query.Has(HypothesesKey) && !query.Has(SourcesKey) {
		return Examples[0].Input
	}
	return Input{query.Get(HypothesesKey), query.Get(SourcesKey)}
}

// Query is the inverse of InputOf.
func (in Input) Query() url.Values {
	return url.Values{HypothesesKey: {in.Hypotheses}, SourcesKey: {in.Sources}}
}

// Example is an input that shows how the rules differ.
type Example struct {
	ID, Title string
	Input
}

// Examples are in the order in which to offer them.
var Examples = []Example{
	{"lying", "Three sensors, one lying", Input{"attack, normal",
		"Substation: attack: 0.8, normal: 0.1\nRouter: attack: 0.7, normal: 0.1\nMaster: normal: 0.99"}},
	{"discounted", "The liar discounted", Input{"attack, normal",
		"Substation: attack: 0.8, normal: 0.1\nRouter: attack: 0.7, normal: 0.1\nMaster: normal: 0.99, discount: 0.5"}},
	{"zadeh", "Zadeh's two doctors", Input{"meningitis, concussion, tumour",
		"First doctor: meningitis: 0.99, tumour: 0.01\nSecond doctor: concussion: 0.99, tumour: 0.01"}},
	{"sets", "Evidence on sets", Input{"attack, fault, normal",
		"Relay: attack|fault: 0.8, normal: 0.1\nSnort: attack: 0.5, fault|normal: 0.2"}},
	{"conflict", "Total conflict", Input{"attack, normal", "attack: 1\nnormal: 1"}},
}
