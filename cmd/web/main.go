// Command credence is the dashboard, and the same experiments for scripts.
package main

import (
	"cmp"
	"context"
	"io"
	"log/slog"
	"os"
	"os/signal"
	"runtime"
	"strings"
	"syscall"

	"github.com/alecthomas/kong"

	"credence/internal/method"
	"credence/internal/version"
)

type commands struct {
	Serve    serveCommand     `cmd:"" default:"withargs" help:"Start the dashboard (the default)."`
	Run      runCommand       `cmd:"" help:"Run one experiment from a spec, and print its trials."`
	Learn    learnCommand     `cmd:"" help:"Learn an attack graph from alert logs, or from a table with one column per node."`
	Triage   triageCommand    `cmd:"" help:"Fuse alerts into a few incidents, without labels."`
	Infer    inferCommand     `cmd:"" help:"Print every node's probability in a network or attack graph, given evidence."`
	Fuse     fuseCommand      `cmd:"" help:"Evaluate one fusion configuration on a data set."`
	Baseline baselineCommand  `cmd:"" help:"Learn a detector from normal captures or tables alone."`
	Detect   detectCommand    `cmd:"" help:"Apply a saved detector to new data, and print the incidents."`
	Extract  extractCommand   `cmd:"" help:"Print what a capture or an alert log yields."`
	Examples examplesCommand  `cmd:"" help:"Write the example specs, and simulated files to try each job on."`
	Worker   workerCommand    `cmd:"" help:"Join a server from another machine, and run its trials."`
	Backup   backupCommand    `cmd:"" help:"Copy the data folder into one file, even while the server runs."`
	Restore  restoreCommand   `cmd:"" help:"Fill a new data folder from a backup."`
	Recover  recoverCommand   `cmd:"" help:"Print a link that sets the password of an admin who is locked out."`
	Version  kong.VersionFlag `help:"Print the version."`
}

// console is where a command writes: results to out, messages to err.
type console struct {
	out, err io.Writer
	// methods are those that its runs may use.
	methods method.Set
}

// threadsFlag is shared by the commands that compute.
type threadsFlag struct {
	Threads uint16 `placeholder:"N" help:"Threads to use; all cores by default. Results do not depend on it."`
}

func (f threadsFlag) threads() int { return cmp.Or(int(f.Threads), runtime.GOMAXPROCS(0)) }

// reserveProcessors returns slots, after adding processors beyond them: with
// every one in a trial, each request and heartbeat would wait to preempt one.
func reserveProcessors(slots int) int {
	runtime.GOMAXPROCS(max(slots, runtime.GOMAXPROCS(0)) + 2)
	return slots
}

func newParser(ctx context.Context, console console) *kong.Kong {
	return kong.Must(&commands{},
		kong.Name("credence"),
		kong.Description("Learns Bayesian attack graphs and fuses intrusion evidence, for people who defend power grids."),
		kong.Vars{"version": version.String()}, kong.PostBuild(fieldHelp),
		kong.BindTo(ctx, (*context.Context)(nil)), kong.Bind(console), kong.Writers(console.out, console.err),
	)
}

// parse keeps the default command from swallowing a mistyped one, for which kong then suggests the nearest.
func parse(parser *kong.Kong, args []string) (*kong.Context, error) {
	if len(args) > 0 && !strings.HasPrefix(args[0], "-") {
		parser.Model.DefaultCmd = nil
	}
	return parser.Parse(args)
}

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	// A second interrupt ends the process at once.
	context.AfterFunc(ctx, stop)
	parser := newParser(ctx, console{out: os.Stdout, err: os.Stderr})
	command, err := parse(parser, os.Args[1:])
	parser.FatalIfErrorf(err)
	parser.FatalIfErrorf(command.Run())
}

// logFlags are shared by the commands that run until they are stopped.
type logFlags struct {
	LogFormat string     `default:"text" enum:"text,json" help:"Format of the log on standard error: text or json."`
	LogLevel  slog.Level `default:"info" placeholder:"LEVEL" help:"The least that is logged: debug, info (the default), warn or error."`
}

func (f logFlags) logTo(w io.Writer) {
	options := &slog.HandlerOptions{Level: f.LogLevel}
	var handler slog.Handler = slog.NewTextHandler(w, options)
	if f.LogFormat == "json" {
		handler = slog.NewJSONHandler(w, options)
	}
	slog.SetDefault(slog.New(handler))
}
