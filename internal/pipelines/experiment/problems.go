package experiment

import (
	"fmt"
	"strings"
)

// Problem is one thing wrong with a spec. Field is empty where the whole spec
// is at fault.
type Problem struct {
	Field   string `json:"field,omitempty"`
	Message string `json:"message"`
}

// Problems is the error of a bad spec. Its text is safe to show.
type Problems []Problem

// Invalid returns the error for one bad field.
func Invalid(field, format string, args ...any) error {
	return Problems{{Field: field, Message: fmt.Sprintf(format, args...)}}
}

func (p Problems) Error() string {
	lines := make([]string, len(p))
	for i, problem := range p {
		lines[i] = problem.Message
		if problem.Field != "" {
			lines[i] = problem.Field + ": " + problem.Message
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
