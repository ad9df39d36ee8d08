package textfile

import (
	"fmt"
	"strings"
)

// Error is a fault at a place in a user's file. Its text is fit to show them.
type Error struct {
	File string
	// Line and Column count from 1, and are 0 where they do not apply.
	Line, Column int
	// ColumnName is the column's heading, if it has one.
	ColumnName string
	Err        error
}

// Errorf returns an *Error at a line of a file. Line 0 is the whole file.
func Errorf(file string, line int, format string, args ...any) error {
	return &Error{File: file, Line: line, Err: fmt.Errorf(format, args...)}
}

func (e *Error) Error() string {
	var place strings.Builder
	place.WriteString(e.File)
	if e.Line > 0 {
		fmt.Fprintf(&place, ", line %d", e.Line)
	}
	if e.Column > 0 {
		fmt.Fprintf(&place, ", column %d", e.Column)
	}
	if e.ColumnName != "" {
		fmt.Fprintf(&place, " (%.60s)", e.ColumnName)
	}
	return place.String() + ": " + e.Err.Error()
}

func (e *Error) Unwrap() error { return e.Err }

// MaxNesting limits the depth of JSON, where the decoders set it, and of XML.
const MaxNesting = 10_000

// ErrTooDeep is the cause of the error for a file past MaxNesting.
var ErrTooDeep = fmt.Errorf("it is nested deeper than the limit of %d levels", MaxNesting)

// JSONCause returns a JSON decoder's syntax error, or ErrTooDeep where it means
// that. The decoders tell this case by their text alone.
func JSONCause(err error) error {
	if strings.HasSuffix(err.Error(), "exceeded max depth") {
		return ErrTooDeep
	}
	return err
}
