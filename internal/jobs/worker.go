package jobs

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
	"log/slog"
	"runtime"
	"strconv"
	"sync"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
	"golang.org/x/time/rate"

	"credence/internal/db"
	"credence/internal/memo"
	"credence/internal/pipelines"
	"credence/internal/pipelines/experiment"
)

// worker pulls trials from the stream and runs them, one for each slot.
type worker struct {
	name  string
	slots int
	conn  *nats.Conn
	// locate finds an upload, and store keeps a large outcome.
	locate func(ctx context.Context, sha256 string) (string, error)
	store  func(write func(io.Writer) error) (sha256 string, err error)

	specs *memo.Cache[experiment.Spec]
	mutex sync.Mutex
	// scopes holds, for each run seen, a context that its cancellation ends.
	scopes map[int64]scope
}

type scope struct {
	ctx    context.Context
	cancel context.CancelFunc
}

// start begins to work, until ctx ends. It adds its goroutines to running.
func (w *worker) start(ctx context.Context, running *sync.WaitGroup) error {
	w.specs, w.scopes = memo.New[experiment.Spec](32), map[int64]scope{}
	js, err := jetstream.New(w.conn)
	if err != nil {
		return err
	}
	consumer, err := js.Consumer(ctx, streamName, consumerName)
	if err != nil {
		return err
	}
	_, err = w.conn.Subscribe(cancelSubject, func(message *nats.Msg) {
		if run, err := strconv.ParseInt(string(message.Data), 10, 64); err == nil {
			w.scope(ctx, run).cancel()
		}
	})
	if err != nil {
		return err
	}
	for range w.slots {
		running.Go(func() { w.pull(ctx, consumer, running) })
	}
	return nil
}

func (w *worker) scope(ctx context.Context, run int64) scope {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	s, seen := w.scopes[run]
	if !seen {
		s.ctx, s.cancel = context.WithCancel(ctx)
		w.scopes[run] = s
	}
	return s
}

func (w *worker) pull(ctx context.Context, consumer jetstream.Consumer, running *sync.WaitGroup) {
	for ctx.Err() == nil {
		message, err := consumer.Next(jetstream.FetchContext(ctx))
		if err != nil {
			if !errors.Is(err, nats.ErrTimeout) && ctx.Err() == nil {
				slog.Warn("cannot fetch a trial", "error", err)
				time.Sleep(heartbeat)
			}
			continue
		}
		stopBeating := beat(message)
		reply, err := w.run(ctx, message.Data())
		// The slot takes its next trial while this result is being stored.
		running.Go(func() {
			defer stopBeating()
			if err == nil {
				_, err = w.conn.RequestWithContext(ctx, resultSubject, reply)
			}
			// Without an ack the dispatcher hears that the trial was lost.
			if err == nil {
				_ = message.Ack()
			} else if !errors.Is(err, context.Canceled) {
				slog.Error("cannot deliver a trial's result", "error", err)
			}
		})
	}
}

// beat tells JetStream that the message is being worked on, until stopped.
func beat(message jetstream.Msg) (stop func()) {
	stopped := make(chan struct{})
	go func() {
		for {
			select {
			case <-stopped:
				return
			case <-time.After(heartbeat):
				_ = message.InProgress() // the next beat may get through
			}
		}
	}()
	return func() { close(stopped) }
}

// previewer sends a trial's previews, but not too often. One that is lost does
// not matter.
func (w *worker) previewer(trial db.TrialKey) func(func() ([]byte, error)) {
	pace := rate.Sometimes{Interval: previewPause}
	return func(encode func() ([]byte, error)) {
		pace.Do(func() {
			if detail, err := encode(); err == nil {
				message, _ := json.Marshal(preview{trial, detail})
				_ = w.conn.Publish(previewSubject, message)
			}
		})
	}
}

// run runs an assignment and returns the encoded result.
func (w *worker) run(ctx context.Context, data []byte) ([]byte, error) {
	var job assignment
	if err := json.Unmarshal(data, &job); err != nil {
		return nil, err
	}
	spec, err := w.specs.Get(ctx, string(job.Spec), func(context.Context) (experiment.Spec, error) { return pipelines.Restore(job.Spec) })
	if err != nil {
		return nil, err
	}
	ctx = w.scope(ctx, job.Trial.Experiment).ctx
	env := experiment.Env{Locate: w.locate, Threads: experiment.ThreadsPerTrial(w.slots, job.Siblings), Preview: w.previewer(job.Trial)}
	started := time.Now()
	outcome := spec.Run(ctx, env, job.Trial.Number, job.Task)
	if ctx.Err() != nil {
		return nil, ctx.Err()
	}
	reply := result{Trial: job.Trial, Worker: w.name, Architecture: runtime.GOARCH, Took: time.Since(started)}
	if reply.Outcome, err = json.Marshal(outcome); err != nil {
		return nil, err
	}
	if large := reply.Outcome; len(large) > maxInlineOutcome {
		reply.Outcome = nil
		reply.OutcomeHash, err = w.store(func(to io.Writer) error {
			_, err := io.Copy(to, bytes.NewReader(large))
			return err
		})
		if err != nil {
			reply.Outcome, _ = json.Marshal(spec.Fail(job.Trial.Number, job.Task, err))
		}
	}
	return json.Marshal(reply)
}
