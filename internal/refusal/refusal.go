// Package refusal is the one error for users: a code, a field and a message. Its
// text is safe to show, which that of other errors need not be.
package refusal

import (
	"errors"
	"fmt"
)

// Code says what kind of fault a refusal is.
type Code string

// The codes. The server gives each its HTTP status.
const (
	Invalid   Code = "invalid"
	Malformed Code = "malformed"
	SignIn    Code = "sign_in"
	Forbidden Code = "forbidden"
	NotFound  Code = "not_found"
	Conflict  Code = "conflict"
	Gone      Code = "gone"
	TooLarge  Code = "too_large"
	TooMany   Code = "too_many"
	NoRoom    Code = "no_room"
)

// ErrNotFound refuses an address that leads nowhere.
var ErrNotFound = NotFound.Errorf("There is nothing at this address.")

// Error is a fault that is the user's to mend.
type Error struct {
	Code Code
	// Field names the input at fault as a spec or a call does, if it is a single
	// one. Label is what a form calls it, if that is known.
	Field, Label string
	// cause gives the message, and may carry data for a page, as a stale edit's does.
	cause error
}

// Message returns the text without the field's name.
func (e *Error) Message() string { return e.cause.Error() }

func (e *Error) Error() string { return e.under(e.Field) }

func (e *Error) under(name string) string {
	if name == "" {
		return e.Message()
	}
	return name + ": " + e.Message()
}

func (e *Error) Unwrap() error { return e.cause }

// Wrap makes an error a refusal with the code, and leaves nil as it is.
func (c Code) Wrap(err error) error {
	if err == nil {
		return nil
	}
	return &Error{Code: c, cause: err}
}

// Errorf returns a refusal with the code, formatted as by fmt.Errorf.
func (c Code) Errorf(format string, args ...any) error { return c.Wrap(fmt.Errorf(format, args...)) }

// Wrap makes an error a refusal. It has the code of the one that it wraps, or else Invalid.
func Wrap(err error) error {
	if inner, ok := errors.AsType[*Error](err); ok {
		return inner.Code.Wrap(err)
	}
	return Invalid.Wrap(err)
}

// Errorf wraps what fmt.Errorf returns.
func Errorf(format string, args ...any) error { return Wrap(fmt.Errorf(format, args...)) }

// About says what a refusal is about, and leaves any other error as it is.
func About(subject string, err error) error {
	if CodeOf(err) == "" {
		return err
	}
	return Errorf("%s: %w", subject, err)
}

// Append adds text to the message of a refusal, and leaves any other error as it is.
func Append(err error, text string) error {
	if CodeOf(err) == "" {
		return err
	}
	return Errorf("%w%s", err, text)
}

// Field refuses the value of one field.
func Field(name, format string, args ...any) error {
	return &Error{Code: Invalid, Field: name, cause: fmt.Errorf(format, args...)}
}

// CodeOf returns the code of the refusal in err's chain, or "" if there is none.
func CodeOf(err error) Code {
	if refused, ok := errors.AsType[*Error](err); ok {
		return refused.Code
	}
	return ""
}
