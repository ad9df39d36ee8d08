// Package report is what a kind of experiment says about its results, as plain
// data. One set of templates draws the report of every kind.
package report

import (
	"fmt"
	"net/url"
	"slices"
	"strconv"

	"credence/internal/lists"
	"credence/internal/menu"
	"credence/internal/refusal"
)

// Page is the report of one run.
type Page struct {
	// Answer is one sentence: which method won, and by how much.
	Answer string
	// Warnings say what the result leaves out, though a reader would count on it. A page shows them with the omissions.
	Warnings []string
	// Support says how sure that is, and what qualifies it.
	Support  []string
	Sections []Section
	// Exports are tables too long to show, built only when downloaded.
	Exports []Export
}

// InspectID is the ID of the section that shows the trial which the query's
// "trial" names.
const InspectID = "inspect"

// Section is one headed part of a report.
type Section struct {
	ID, Title, Note string
	Controls        []Control
	// Folded shows only the title until the reader opens it.
	Folded bool
	// Chains stand above the charts.
	Chains []Chain
	// Wide puts each chart and graph on a row of its own.
	Wide bool
	// Thirds fits three small charts on a row.
	Thirds bool
	Charts []Chart
	Graphs []Graph
	Tables []Table
	// Keepsakes are offered for saving, below the rest.
	Keepsakes []Keepsake
	// Sequel is nil unless the section offers one. A page has at most one.
	Sequel *Sequel
}

// Sequel offers a new run of a Kind, under a Name, whose Field takes the page's Table as a CSV file.
type Sequel struct {
	// Label is the text of its button.
	Label                    string
	Table, Kind, Field, Name string
}

// Pick is what a click selects: it sets the query's Key to Value, or drops it
// if that is empty. The zero Pick takes no click.
type Pick struct {
	Key   string `json:"key" doc:"The query parameter to set"`
	Value string `json:"value"`
	// Show is the ID of a section to bring into view afterwards.
	Show string `json:"show,omitempty" doc:"The id of the section that it changes"`
}

// Chain is a path through a graph, in words.
type Chain struct {
	Start  string `json:"start" doc:"The first node"`
	Steps  []Step `json:"steps"`
	Remark string `json:"remark,omitempty"`
}

// Step leads a chain on to its next node.
type Step struct {
	Text     string `json:"text" doc:"What joins the node before to this one" example:"62%, after 40 s"`
	To       string `json:"to"`
	Pick     Pick   `json:"pick,omitzero"`
	Selected bool   `json:"selected,omitempty"`
}

// Keepsake offers to keep something of a run's in the library under a name, such
// as a detector. Its ID is a key of its kind's Keep.
type Keepsake struct {
	// Label is the text of its button.
	ID, Label string
	// Caveats say how what is kept differs from what is shown.
	Caveats []string
}

// Control is a selection that lives in the URL's query, under Key.
type Control struct {
	Key, Label, Value string
	Options           menu.Options
	// Slider makes it a slider from 0 to 1, which has no Options.
	Slider bool
}

// MaxOptions bounds the options of a control, and the points of a curve.
const MaxOptions = 200

// SpacedNote ends a note on curves along so many values, if some are not drawn.
func SpacedNote(values int) string {
	if values <= MaxOptions {
		return ""
	}
	return fmt.Sprintf(" Of %s values along the axis, a curve shows %d, evenly spaced.", Thousands(values), MaxOptions)
}

// shortened keeps, of too many options, those near the chosen one and a spread
// of the rest, so that a few choices lead to any.
func (c Control) shortened() Control {
	if len(c.Options) > MaxOptions {
		const part = MaxOptions / 4
		at := slices.IndexFunc(c.Options, func(o menu.Option) bool { return o.Value == c.Value })
		from, to := max(0, at-part), min(len(c.Options), at+part)
		c.Options = slices.Concat(lists.Spaced(c.Options[:from], part), c.Options[from:to], lists.Spaced(c.Options[to:], part))
	}
	return c
}

// Slide returns the share that the query selects under key, and its slider.
func Slide(query url.Values, key, label string, fallback float64) (float64, Control) {
	value, err := strconv.ParseFloat(query.Get(key), 64)
	if err != nil || !(value >= 0 && value <= 1) {
		value = fallback
	}
	return value, Control{Key: key, Label: label, Value: fmt.Sprint(value), Slider: true}
}

// Choose returns the item that the query selects under key, and its control.
// Without a valid selection it is the one at position fallback.
func Choose[T any](query url.Values, key, label string, items []T, fallback int, describe func(T) menu.Option) (T, Control) {
	control := Control{Key: key, Label: label, Options: lists.Map(items, describe)}
	chosen := slices.IndexFunc(control.Options, func(o menu.Option) bool { return query.Has(key) && o.Value == query.Get(key) })
	if chosen < 0 {
		chosen = fallback
	}
	control.Value = control.Options[chosen].Value
	return items[chosen], control.shortened()
}

// Check refuses a query whose value for the control is none of its options. A page shows another
// in its place, which would be wrong for what is stored.
func (c Control) Check(query url.Values) error {
	if asked := query.Get(c.Key); asked != "" && asked != c.Value {
		return refusal.Field(c.Key, "must be one of %q", c.Options.Values())
	}
	return nil
}

// Narrow keeps the items whose option the query selects under key, or else
// those that share the option of the first.
func Narrow[T any](query url.Values, key string, items []T, facet Facet[T]) ([]T, Control) {
	chosen, control := Choose(query, key, facet.Label, lists.GroupBy(items, facet.Of), 0, func(g lists.Group[menu.Option, T]) menu.Option { return g.Key })
	return chosen.Items, control
}

// Facet is a parameter in which trials of type T differ.
type Facet[T any] struct {
	Label string
	Of    func(T) menu.Option
	// Same, if set, tells quickly whether two items have the same option.
	Same func(a, b T) bool
}

// Navigate returns the item whose trial the query names, or else the first,
// and for each facet that varies a control that leads to the trial which
// differs from it in that facet alone.
func Navigate[T any](query url.Values, items []T, number func(T) int, facets []Facet[T]) (T, []Control) {
	wanted, _ := strconv.Atoi(query.Get("trial"))
	current := items[max(0, slices.IndexFunc(items, func(item T) bool { return number(item) == wanted }))]
	facets = slices.Clone(facets)
	controls := make([]Control, len(facets))
	for f, facet := range facets {
		if own := facet.Of(current); facet.Same == nil {
			facets[f].Same = func(item, _ T) bool { return facet.Of(item) == own }
		}
		controls[f] = Control{Key: "trial", Label: facet.Label, Value: strconv.Itoa(number(current))}
	}
	previous := 0
	for _, item := range items {
		if number(item) == previous {
			continue // a further row of the same trial
		}
		previous = number(item)
		differences, differing := 0, 0
		for f := 0; f < len(facets) && differences < 2; f++ {
			if !facets[f].Same(item, current) {
				differences, differing = differences+1, f
			}
		}
		for f, facet := range facets {
			if differences == 0 || differences == 1 && f == differing {
				controls[f].Options = append(controls[f].Options, menu.Option{Value: strconv.Itoa(previous), Label: facet.Of(item).Label})
			}
		}
	}
	return current, Varying(lists.Map(controls, Control.shortened)...)
}

// Varying returns the controls that offer a choice.
func Varying(controls ...Control) []Control {
	return slices.DeleteFunc(controls, func(c Control) bool { return len(c.Options) < 2 })
}
