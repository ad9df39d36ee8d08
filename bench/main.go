//go:build linux && bench

// Bench runs Credence beside its peers and holds the figures to their targets.
// Run it from the repository's root; docs/benchmarks.md gives the method.
package main

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"os/signal"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"slices"
	"strconv"
	"strings"

	"credence/internal/halt"
	"credence/internal/lists"

	"github.com/alecthomas/kong"
)

// A suite is a group of figures with one table in the documentation.
type suite struct {
	name string
	run  func(context.Context, *session) report
}

var suites = []suite{
	{"clean", cleanSuite},
	{"noisy", noisySuite},
	{"rough", roughSuite},
	{"networks", networksSuite},
	{"speed", speedSuite},
	{"scale", scaleSuite},
	{"logs", logsSuite},
	{"triage", triageSuite},
	{"inference", inferenceSuite},
	{"classifiers", classifiersSuite},
	{"grid", gridSuite},
	{"selection", selectionSuite},
	{"baselines", baselinesSuite},
	{"captures", capturesSuite},
	{"live", liveSuite},
	{"throughput", throughputSuite},
	{"pages", pagesSuite},
	{"bounds", boundsSuite},
	{"largest", largestSuite},
	{"approximate", approximateSuite},
	{"workbench", workbenchSuite},
	{"growth", growthSuite},
}

// session is what the suites of one run share.
type session struct {
	seed  uint64
	quick bool
	// scratch is a folder that is removed after the run.
	scratch string
	peers   *peers
}

// sized picks a suite's full setting, or the tiny one of a quick run.
func sized[T any](s *session, full, quick T) T {
	if s.quick {
		return quick
	}
	return full
}

type options struct {
	Suites []string `arg:"" optional:"" enum:"${suites}" help:"Any of ${enum}; all by default."`
	Seed   *uint64  `placeholder:"N" help:"Seeds all data; random by default."`
	Quick  bool     `xor:"mode" help:"Try the suites on tiny settings, where a missed target is no failure."`
	Write  bool     `xor:"mode" help:"Replace the suites' tables in the pages under ${manual}."`
}

func main() {
	names := lists.Map(suites, func(s suite) string { return s.name })
	var o options
	command := kong.Parse(&o, kong.Name("bench"), kong.Vars{"suites": strings.Join(names, ","), "manual": manual})
	// With one thread, the process's CPU time holds the collector's work too.
	runtime.GOMAXPROCS(1)
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	err := try(func() { o.run(ctx) })
	stop()
	command.FatalIfErrorf(err)
}

func (o options) run(ctx context.Context) {
	if _, err := os.Stat(manual); err != nil {
		failf("run this from the repository's root: %w", err)
	}
	scratch := must(os.MkdirTemp("", "credence-bench"))
	defer os.RemoveAll(scratch)
	s := &session{seed: uint64(rand.Uint32()), quick: o.Quick, scratch: scratch, peers: findPeers(ctx)}
	check(os.Setenv("PATH", filepath.Join(s.peers.prefix, "bin")+string(os.PathListSeparator)+os.Getenv("PATH")))
	if o.Seed != nil {
		s.seed = *o.Seed
	}
	fmt.Printf("Seed %d\n\n", s.seed)
	var faults []error
	for _, suite := range suites {
		if ctx.Err() != nil || len(o.Suites) > 0 && !slices.Contains(o.Suites, suite.name) {
			continue
		}
		if err := try(func() { o.runSuite(ctx, suite, s) }); err != nil {
			faults = append(faults, fmt.Errorf("%s: %w", suite.name, err))
		}
	}
	check(errors.Join(faults...))
}

func (o options) runSuite(ctx context.Context, suite suite, s *session) {
	fmt.Printf("## %s\n\n", suite.name)
	// A child's peak of memory starts at ours, which an earlier suite may have raised.
	debug.FreeOSMemory()
	resetPeak("/proc/self")
	result := suite.run(ctx, s)
	text := result.markdown() + "\n" + s.origin(result.packages) + "\n"
	fmt.Println(text)
	if o.Write {
		check(writeSection(manual, suite.name, text))
	}
	if missed := result.missed(); len(missed) > 0 && !o.Quick {
		failf("missed the target for %s", strings.Join(missed, "; "))
	}
}

// A fault ends its suite, as it ends a test: check, must and failf unwind to try.

func check(err error) { halt.Raise(err) }

func must[T any](value T, err error) T {
	check(err)
	return value
}

func failf(format string, args ...any) { check(fmt.Errorf(format, args...)) }

func parseNumber(text string) float64 { return must(strconv.ParseFloat(text, 64)) }

// try returns the fault that ended the work, if any. Each goroutine needs its own.
func try(work func()) (err error) {
	defer halt.Catch(&err)
	work()
	return nil
}
