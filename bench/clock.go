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
func timed(atLeast float64, work func()) float64 {
	runtime.GC()
	start := cpuSeconds()
	for calls := 1.0; ; calls++ {
		work()
		if spent := cpuSeconds() - start; spent >= atLeast {
			return spent / calls
		}
	}
}

func cpuSeconds() float64 {
	var usage syscall.Rusage
	check(syscall.Getrusage(syscall.RUSAGE_SELF, &usage))
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano()).Seconds()
}

// spentSeconds returns the CPU time of an ended process and its children.
func spentSeconds(process *os.ProcessState) float64 {
	return (process.UserTime() + process.SystemTime()).Seconds()
}
