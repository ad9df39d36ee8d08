//go:build linux && bench

package main

import (
	"fmt"

	"credence/internal/halt"
)

// A fault ends its suite, as it ends a test: check, must and failf unwind to try.

func check(err error) { halt.Raise(err) }

func must[T any](value T, err error) T {
	check(err)
	return value
}

func failf(format string, args ...any) { check(fmt.Errorf(format, args...)) }

// try returns the fault that ended the work, if any. Each goroutine needs its own.
func try(work func()) (err error) {
	defer halt.Catch(&err)
	work()
	return nil
}
