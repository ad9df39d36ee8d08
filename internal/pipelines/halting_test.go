package pipelines

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"credence/internal/bayes"
	"credence/internal/bayes/learn"
	"credence/internal/episode"
	"credence/internal/episode/simulate"
	"credence/internal/format/alertlog"
	"credence/internal/format/netfile"
	"credence/internal/format/samplefile"
	"credence/internal/format/testbedfile"
	"credence/internal/halt"
	"credence/internal/seed"
)

// countdown is a context that ends once it has been asked so many times.
type countdown struct {
	context.Context
	left atomic.Int64
}

func (c *countdown) Err() error {
	if c.left.Add(-1) < 0 {
		return context.Canceled
	}
	return nil
}

func linesOf(header string, count int, line func(i int) string) string {
	var text strings.Builder
	text.WriteString(header)
	for i := range count {
		text.WriteString(line(i) + "\n")
	}
	return text.String()
}

// errorOf drops a result.
func errorOf[T any](_ T, err error) error { return err }

// Each step asks its context at least once for each unit of its input, so no stretch grows with that input.
func TestLongStepsStopWhereverTheyAreCancelled(t *testing.T) {
	const rows, nodes = 2000, 10
	model := bayes.Generate(bayes.Shape{Clusters: 1, Nodes: nodes, MaxParents: 2, ORShare: 0.8}, seed.Rand(1))
	settings := simulate.DefaultSettings()
	settings.Attacks, settings.Routine = 60, 2
	alerts, samples := simulate.Log(halt.Never, model, settings, seed.Rand(1)), model.Sample(halt.Never, rows, seed.Rand(1))
	noisy := model.Sample(halt.Never, 200, seed.Rand(1)).WithErrors(halt.Never, 0.05, 0.05, seed.Rand(1))
	group := func(ctx context.Context) (*episode.Set, error) {
		return simulate.Gather(halt.Never, alerts).Episodes(ctx, episode.Settings{NetworkOf: []int{0}})
	}
	set, err := group(t.Context())
	var bif bytes.Buffer
	if err := errors.Join(err, netfile.WriteBIF(&bif, model)); err != nil {
		t.Fatal(err)
	}
	auto := func(problem learn.Problem) func(context.Context) error {
		return func(ctx context.Context) error {
			return errorOf(learn.Learn(ctx, "auto", problem, learn.DefaultSettings()))
		}
	}
	signalled := func(work func(halt.Signal)) func(context.Context) error {
		return func(ctx context.Context) (err error) {
			defer halt.Catch(&err)
			work(halt.On(ctx))
			return nil
		}
	}
	graphIn := func(text string) func(context.Context) error {
		return func(ctx context.Context) error {
			return errorOf(netfile.Read(ctx, netfile.File{Name: "f", Content: strings.NewReader(text)}))
		}
	}
	noon := time.Date(2024, 3, 4, 12, 0, 0, 0, time.UTC)
	log := linesOf("", rows, func(i int) string {
		return fmt.Sprintf("03/04-12:00:%02d.000000  [**] [1:1:1] Scan [**] {TCP} 10.0.0.1:1 -> 10.0.0.2:2", i%60)
	})
	table := linesOf("time,volts\n", rows, func(i int) string { return fmt.Sprintf("%d,%d", 1709553600-i, i%7) })
	for name, c := range map[string]struct {
		units int
		work  func(context.Context) error
	}{
		"sampling":          {nodes, signalled(func(s halt.Signal) { model.Sample(s, rows, seed.Rand(1)) })},
		"adding errors":     {nodes, signalled(func(s halt.Signal) { samples.WithErrors(s, 0.1, 0.1, seed.Rand(1)) })},
		"simulating a log":  {settings.Attacks, signalled(func(s halt.Signal) { simulate.Log(s, model, settings, seed.Rand(1)) })},
		"gathering it":      {len(alerts), signalled(func(s halt.Signal) { simulate.Gather(s, alerts) })},
		"grouping it":       {2 * len(alerts), func(ctx context.Context) error { return errorOf(group(ctx)) }},
		"cutting rounds":    {len(set.Episodes), signalled(func(s halt.Signal) { set.Rounds(s) })},
		"learning from it":  {len(alerts), auto(learn.Problem{Samples: set.Samples(), Episodes: set})},
		"learning, noisily": {rows, auto(learn.Problem{Samples: noisy})},
		"fitting gates":     {rows * nodes, func(ctx context.Context) error { return errorOf(learn.FitModel(ctx, samples, model.Graph(), nil)) }},
		"reading BIF":       {bif.Len() / 20, graphIn(bif.String())},
		"reading edges":     {rows, graphIn(linesOf("from,to\n", rows, func(i int) string { return fmt.Sprintf("n%d,n%d", i, i+1) }))},
		"reading samples": {2, func(ctx context.Context) error {
			_, _, err := samplefile.ReadSamples(ctx, "f", strings.NewReader("a,b\nyes,0\nno,1\n"), samplefile.Meaning{})
			return err
		}},
		"reading a log": {rows, func(ctx context.Context) error {
			_, _, err := alertlog.Read(ctx, "f", strings.NewReader(log), alertlog.Options{AssumeClock: true})
			return err
		}},
		"inferring its clock": {rows, func(ctx context.Context) error {
			return errorOf(alertlog.InferClock(ctx, "f", strings.NewReader(log), alertlog.Clock{}, noon, noon.Add(time.Minute)))
		}},
		"reading a sensor's table": {rows, func(ctx context.Context) error {
			open := func() (io.ReadCloser, error) { return io.NopCloser(strings.NewReader(table)), nil }
			return errorOf(testbedfile.Preview(ctx, "f", open, testbedfile.ManifestFile{Kind: testbedfile.KindFeatures}))
		}},
	} {
		run := func(after int64) (left int64, err error) {
			ctx := &countdown{Context: t.Context()}
			ctx.left.Store(after)
			err = c.work(ctx)
			return ctx.left.Load(), err
		}
		const plenty = 1 << 40
		left, err := run(plenty)
		asked := plenty - left
		if err != nil || asked < int64(c.units) {
			t.Errorf("%s: error %v, after asking %d times for %d units", name, err, asked, c.units)
			continue
		}
		for fifth := range int64(5) {
			if left, err := run(asked * fifth / 5); !errors.Is(err, context.Canceled) || left < -100 {
				t.Errorf("%s, cancelled after %d fifths: error %v, %d checks later", name, fifth, err, -left)
			}
		}
	}
}
