// Package refusal marks the errors that are a user's to mend. Their text is safe
// to show, which that of other errors need not be.
package refusal

import (
	"errors"
	"fmt"
)

type marked struct{ error }

func (m marked) Unwrap() error { return m.error }

// Wrap marks an error as a refusal, and leaves nil as it is.
func Wrap(err error) error {
	if err == nil {
		return nil
	}
	return marked{err}
}

// Errorf returns a new refusal, formatted as by fmt.Errorf.
func Errorf(format string, args ...any) error { return marked{fmt.Errorf(format, args...)} }

// Reason returns the text of the refusal in err's chain, if there is one.
func Reason(err error) (text string, refused bool) {
	m, refused := errors.AsType[marked](err)
	if !refused {
		return "", false
	}
	return m.Error(), true
}
