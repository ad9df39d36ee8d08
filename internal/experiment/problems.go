package experiment

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
)

// Problem is one thing wrong with a spec. Field is empty where the whole spec
// is at fault.
type Problem struct {
	Field   string `json:"field,omitempty"`
	Message string `json:"message"`
	// label is what a form calls the field, if that is known.
	label string
}

// Problems is the error of a bad spec. Its text is safe to show.
type Problems []Problem

// Invalid returns the error for one bad field.
func Invalid(field, format string, args ...any) error {
	return Problems{{Field: field, Message: fmt.Sprintf(format, args...)}}
}

// labelled gives the problems in err, if any, the labels of their fields.
func (k *Kind) labelled(err error) error {
	problems, ok := errors.AsType[Problems](err)
	if !ok {
		return err
	}
	problems = slices.Clone(problems) // a cache may share them
	for i, problem := range problems {
		if at := slices.IndexFunc(k.Fields, func(f Field) bool { return f.Name == problem.Field }); at >= 0 {
			problems[i].label = k.Fields[at].Label
		}
	}
	return problems
}

// Error names fields as a spec does.
func (p Problems) Error() string { return p.join(func(p Problem) string { return p.Field }) }

// ForPage names fields as a form does.
func (p Problems) ForPage() string {
	return p.join(func(p Problem) string { return cmp.Or(p.label, p.Field) })
}

func (p Problems) join(name func(Problem) string) string {
	lines := make([]string, len(p))
	for i, problem := range p {
		lines[i] = problem.Message
		if problem.Field != "" {
			lines[i] = name(problem) + ": " + problem.Message
		}
	}
	return strings.Join(lines, "; ")
}

// Of returns the message about a field, if there is one.
func (p Problems) Of(field string) string {
	for _, problem := range p {
		if problem.Field == field {
			return problem.Message
		}
	}
	return ""
}
