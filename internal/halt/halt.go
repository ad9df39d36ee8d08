// Package halt stops a computation soon after its context ends, from within
// loops and sorts that have no error to return.
//
// As in encoding/json, a private panic unwinds the stack. A function that takes
// a context and returns an error defers Catch, and hands a Signal down. Whatever
// takes or holds a Signal must run below such a function, in its goroutine.
package halt

import (
	"context"
	"slices"
	"time"
)

// Signal tells a computation when to stop.
type Signal struct{ ctx context.Context }

// Never is the zero Signal, which needs no Catch.
var Never Signal

// On returns the signal that the end of ctx gives.
func On(ctx context.Context) Signal { return Signal{ctx} }

type unwinding struct{ cause error }

// Check unwinds to Catch if the context has ended. It takes a few nanoseconds.
func (s Signal) Check() {
	if s.ctx != nil {
		Raise(s.ctx.Err())
	}
}

// Raise unwinds to Catch with the error, unless that is nil.
func Raise(err error) {
	if err != nil {
		panic(unwinding{err})
	}
}

// Must returns the value, unless it has to Raise the error.
func Must[T any](value T, err error) T {
	Raise(err)
	return value
}

// Catch must be deferred. It sets *err to the cause of an unwinding. Other panics go on.
func Catch(err *error) {
	switch cause := recover().(type) {
	case nil:
	case unwinding:
		*err = cause.cause
	default:
		panic(cause)
	}
}

// Sort is slices.SortFunc for a list that may take seconds.
func Sort[T any](s Signal, list []T, compare func(a, b T) int) {
	slices.SortFunc(list, checking(s, compare))
}

// SortStable is slices.SortStableFunc for a list that may take seconds.
func SortStable[T any](s Signal, list []T, compare func(a, b T) int) {
	slices.SortStableFunc(list, checking(s, compare))
}

func checking[T any](s Signal, compare func(a, b T) int) func(a, b T) int {
	var comparisons uint16
	return func(a, b T) int {
		if comparisons++; comparisons == 0 {
			s.Check()
		}
		return compare(a, b)
	}
}

// Pause waits for a time or until ctx ends, and reports whether ctx is still alive.
func Pause(ctx context.Context, length time.Duration) bool {
	select {
	case <-ctx.Done():
	case <-time.After(length):
	}
	return ctx.Err() == nil
}
