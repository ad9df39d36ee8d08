package templates

import (
	"cmp"
	"net/url"
	"strings"

	"github.com/a-h/templ"

	"credence/internal/pipelines/experiment"
	"credence/internal/pipelines/report"
)

// Form is a spec being edited.
type Form struct {
	Kind     *experiment.Kind
	Values   url.Values
	Problems experiment.Problems
	// Library holds, by shelf, the saved inputs that file fields offer.
	Library map[string][]experiment.Input
}

func (f Form) action() string { return "new/" + f.Kind.Name }

type fieldGroup = report.Group[string, experiment.Field]

// groups puts the fields that every kind has last.
func (f Form) groups() []fieldGroup {
	groups := report.GroupBy(f.Kind.Fields, func(field experiment.Field) string { return cmp.Or(field.Group, "Run") })
	return append(groups[1:], groups[0])
}

func isFolded(group fieldGroup) bool { return strings.HasPrefix(group.Key, "More") }

func (f Form) hasProblem(group fieldGroup) bool {
	for _, field := range group.Items {
		if f.Problems.Of(field.Name) != "" {
			return true
		}
	}
	return false
}

// attributes name a field's input and tie it to its help and its problem.
func (f Form) attributes(field experiment.Field) templ.Attributes {
	attributes := templ.Attributes{"id": "field-" + field.Name, "name": field.Name, "aria-describedby": "help-" + field.Name}
	if f.Problems.Of(field.Name) != "" {
		attributes["aria-invalid"] = "true"
	}
	return attributes
}

// file returns what a file field holds: an upload, a typed path, or both.
func (f Form) file(field experiment.Field) (upload experiment.Input, path string) {
	for _, text := range f.Values[field.Name] {
		var input experiment.Input
		if input.UnmarshalText([]byte(text)) == nil && input.SHA256 != "" {
			upload = input
		} else if text != "" {
			path = text
		}
	}
	return upload, path
}
