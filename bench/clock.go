//go:build linux && bench

package main

import (
	"os"
	"runtime"
	"syscall"
	"time"
)

// steadySeconds is how long a short call is repeated, on both sides, so that
// the clock's grain does not show in its mean time.
const steadySeconds = 0.3

// timed calls work once, and again until it has taken atLeast seconds. It
// returns the mean CPU seconds of a call.
func timed(atLeast float64, work func() error) (float64, error) {
	runtime.GC()
	start, err := cpuSeconds()
	if err != nil {
		return 0, err
	}
	for calls := 1.0; ; calls++ {
		if err := work(); err != nil {
			return 0, err
		}
		if now, err := cpuSeconds(); err != nil || now-start >= atLeast {
			return (now - start) / calls, err
		}
	}
}

func cpuSeconds() (float64, error) {
	var usage syscall.Rusage
	err := syscall.Getrusage(syscall.RUSAGE_SELF, &usage)
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano()).Seconds(), err
}

// spentSeconds returns the CPU time of an ended process and its children.
func spentSeconds(process *os.ProcessState) float64 {
	return (process.UserTime() + process.SystemTime()).Seconds()
}
