package templates

import (
	"cmp"
	"net/url"
	"slices"
	"strings"

	"github.com/a-h/templ"

	"credence/internal/experiment"
	"credence/internal/lists"
	"credence/internal/menu"
	"credence/internal/record"
	"credence/internal/refusal"
)

// Form is a spec being edited.
type Form struct {
	Kind     *experiment.Kind
	Values   url.Values
	Problems refusal.List
	// Library holds, by shelf, the names of the items that file fields offer.
	Library map[string][]string
	// Fields are the kind's, with what users' own methods add.
	Fields []experiment.Field
}

func (f Form) action() string { return "new/" + f.Kind.Name }

type fieldGroup = lists.Group[string, experiment.Field]

// groups puts the fields that every kind has last.
func (f Form) groups() []fieldGroup {
	groups := lists.GroupBy(f.Fields, func(field experiment.Field) string { return cmp.Or(field.Group, "Run") })
	return append(groups[1:], groups[0])
}

func isFolded(group fieldGroup) bool { return strings.HasPrefix(group.Key, "More") }

func (f Form) hasProblem(group fieldGroup) bool {
	return slices.ContainsFunc(group.Items, func(field experiment.Field) bool { return f.Problems.Of(field.Name) != nil })
}

func (f Form) attributes(field experiment.Field) templ.Attributes {
	attributes := described(field.Name, f.Problems)
	attributes["id"] = "field-" + field.Name
	return attributes
}

// described names a field's input and ties it to its fieldHelp.
func described(field string, problems refusal.List) templ.Attributes {
	attributes := templ.Attributes{"name": field, "aria-describedby": "help-" + field}
	if problems.Of(field) != nil {
		attributes["aria-invalid"] = "true"
	}
	return attributes
}

// files returns what a field of files holds: uploads, and typed paths.
func (f Form) files(field experiment.Field) (uploads []experiment.Input, paths []string) {
	for _, text := range f.Values[field.Name] {
		var input experiment.Input
		if input.UnmarshalText([]byte(text)) == nil && input.SHA256 != "" {
			uploads = append(uploads, input)
		} else if text != "" && !slices.ContainsFunc(f.Library[field.Shelf], func(name string) bool { return record.LatestOf(name) == text }) {
			paths = append(paths, text)
		}
	}
	return uploads, paths
}

func (f Form) uploadURL(field experiment.Field) string { return f.action() + "/files/" + field.Name }

// lastOf returns the last item, or the zero value.
func lastOf[T any](items []T) (last T) {
	if len(items) > 0 {
		last = items[len(items)-1]
	}
	return last
}

// choices keeps a ticked method that this server lacks, as in a clone of an imported run, so that it is not dropped unseen.
func (f Form) choices(field experiment.Field) menu.Options {
	lacking := lists.Where(f.Values[field.Name], func(name string) bool { return field.Role != "" && !slices.Contains(field.Choices.Values(), name) })
	return slices.Concat(field.Choices, lists.Map(lacking, menu.Plain))
}
