//go:build linux && bench

package main

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
)

// peerPackages is what the peers' scripts need from conda-forge.
var peerPackages = []string{"r-base", "r-bnlearn", "pyagrum", "pandas", "scikit-learn", "pymoo"}

var interpreters = map[string]string{".R": "Rscript", ".py": "python"}

const (
	// peerSeconds caps the CPU time of a peer on one problem.
	peerSeconds   = 60
	peerMemoryKiB = 8 << 20
)

// peers is a conda environment that runs the scripts in bench/peers.
type peers struct{ prefix string }

// findPeers returns the environment at $CREDENCE_PEERS, or else the one in the
// user's cache, which it creates or completes.
func findPeers(ctx context.Context) *peers {
	if prefix := os.Getenv("CREDENCE_PEERS"); prefix != "" {
		return &peers{prefix}
	}
	p := &peers{filepath.Join(must(os.UserCacheDir()), "credence", "peers")}
	if !slices.ContainsFunc(peerPackages, func(name string) bool { _, err := p.version(name); return err != nil }) {
		return p
	}
	args := []string{"create", "--yes", "--prefix", p.prefix, "--override-channels", "--channel", "conda-forge"}
	create := exec.CommandContext(ctx, "micromamba", append(args, peerPackages...)...)
	create.Stdout, create.Stderr = os.Stderr, os.Stderr
	if err := create.Run(); err != nil {
		failf("install micromamba, or set CREDENCE_PEERS to a conda environment with %s: %w", strings.Join(peerPackages, ", "), err)
	}
	return p
}

func (p *peers) version(name string) (string, error) {
	records, _ := filepath.Glob(filepath.Join(p.prefix, "conda-meta", name+"-[0-9]*.json"))
	if len(records) == 0 {
		return "", fmt.Errorf("the conda environment %s lacks %s", p.prefix, name)
	}
	var record struct{ Version string }
	err := json.Unmarshal(readFile(records[0]), &record)
	return record.Version, err
}

// peerCall is one timed call in a peer's script. The script prints lines of
// tab-separated fields: "start" and the CPU seconds that the process has used,
// then any results, then "seconds" and the CPU seconds of the call.
type peerCall struct {
	seconds float64
	results [][]string
	// stopped marks a call that met the time limit. Its seconds are then a
	// lower bound, and it is the script's last.
	stopped bool
}

// run runs a script on one thread, for at most the given CPU seconds.
func (p *peers) run(ctx context.Context, limit float64, script string, args ...string) []peerCall {
	// The CPU limit is the one that binds; timeout catches a peer that hangs.
	seconds := int(math.Ceil(limit))
	confine := fmt.Sprintf(`ulimit -v %d && ulimit -t %d && exec timeout %d "$@"`, peerMemoryKiB, seconds, 10*seconds)
	interpreter := filepath.Join(p.prefix, "bin", interpreters[filepath.Ext(script)])
	command := exec.CommandContext(ctx, "sh", append([]string{"-c", confine, "sh", interpreter, filepath.Join("bench", "peers", script)}, args...)...)
	command.Cancel = func() error { return command.Process.Signal(syscall.SIGTERM) } // timeout passes it on.
	command.Env = append(os.Environ(), "OMP_NUM_THREADS=1", "OPENBLAS_NUM_THREADS=1", "MKL_NUM_THREADS=1")
	var messages bytes.Buffer
	command.Stderr = &messages
	output, runErr := command.Output()
	check(ctx.Err())
	calls := must(parseCalls(string(output)))
	if runErr != nil {
		// The kernel counts towards the limit in ticks, so allow some slack.
		last := len(calls) - 1
		if last < 0 || !calls[last].stopped || spentSeconds(command.ProcessState) <= 0.9*limit {
			failf("%s: %w\n%s", script, runErr, bytes.TrimSpace(messages.Bytes()))
		}
		calls[last].seconds += spentSeconds(command.ProcessState)
	}
	return calls
}

// parseCalls reads a script's output. A call without an end is stopped, and
// its seconds are minus the time of its start.
func parseCalls(output string) ([]peerCall, error) {
	var calls []peerCall
	for line := range strings.Lines(output) {
		fields := strings.Split(strings.TrimSuffix(line, "\n"), "\t")
		seconds, err := strconv.ParseFloat(fields[len(fields)-1], 64)
		last := len(calls) - 1
		switch {
		case fields[0] == "start" && err == nil:
			calls = append(calls, peerCall{seconds: -seconds, stopped: true})
		case last < 0:
			return nil, fmt.Errorf("printed %q before the start of a call", line)
		case fields[0] == "seconds" && err == nil:
			calls[last].seconds, calls[last].stopped = seconds, false
		default:
			calls[last].results = append(calls[last].results, fields)
		}
	}
	return calls, nil
}
