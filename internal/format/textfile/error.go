package textfile

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"strings"

	"credence/internal/refusal"
)

// Place is a place in a user's file.
type Place struct {
	File string
	// Line and Column count from 1, and are 0 where they do not apply.
	Line, Column int
	// ColumnName is the column's heading, if it has one.
	ColumnName string
}

// Error is what errors.As finds in an error from Errorf.
type Error struct {
	Place
	Err error
}

// Errorf refuses a fault at the place. Where the cause is the disk or the end of
// a context, which is not the user's to see or mend, the error is no refusal.
func (p Place) Errorf(format string, args ...any) error {
	err := &Error{p, fmt.Errorf(format, args...)}
	if _, onDisk := errors.AsType[*fs.PathError](err); onDisk || errors.Is(err, context.Canceled) || errors.Is(err, context.DeadlineExceeded) {
		return err
	}
	return refusal.Wrap(err)
}

// Errorf is Place.Errorf at a line of a file. Line 0 is the whole file.
func Errorf(file string, line int, format string, args ...any) error {
	return Place{File: file, Line: line}.Errorf(format, args...)
}

func (e *Error) Error() string {
	place := e.File
	if e.Line > 0 {
		place += fmt.Sprintf(", line %d", e.Line)
	}
	if e.Column > 0 {
		place += fmt.Sprintf(", column %d", e.Column)
	}
	if e.ColumnName != "" {
		place += fmt.Sprintf(" (%.60s)", e.ColumnName)
	}
	return place + ": " + e.Err.Error()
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
