package jobs

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"runtime"
	"slices"
	"strconv"
	"sync"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"credence/internal/db"
	"credence/internal/experiment"
	"credence/internal/halt"
	"credence/internal/memo"
)

// worker pulls trials from the stream and runs them, one for each slot. It is
// the same in the server's process and on another machine.
type worker struct {
	// The Running and Finished of Worker change under the mutex.
	Worker
	conn *nats.Conn
	// locate finds an upload, and store keeps a large outcome.
	locate func(ctx context.Context, sha256 string) (string, error)
	store  func(ctx context.Context, content []byte) (sha256 string, err error)
	// idle, if set, fires once no trial has run for restAfter.
	idle *time.Timer

	specs *memo.Cache[string, experiment.Spec]
	tasks sync.WaitGroup
	mutex sync.Mutex
	// scopes holds, for each run seen, a context that its cancellation ends.
	scopes  map[int64]scope
	dropped map[string][]uint64
}

type scope struct {
	ctx    context.Context
	cancel context.CancelFunc
}

// work greets the server at every heartbeat, and works a shift for each
// consumer that it names, until ctx ends or the server refuses it.
func (w *worker) work(ctx context.Context, joined func()) error {
	w.specs, w.scopes, w.dropped = memo.New[string, experiment.Spec](32), map[int64]scope{}, map[string][]uint64{}
	w.ID, w.Architecture = rand.Text(), runtime.GOARCH
	consumer, endShift, announce := "", func() {}, sync.OnceFunc(joined)
	defer func() {
		endShift()
		w.tasks.Wait()
		// The unfinished trials are handed back, so that they are not blamed for it. Unheard, it has merely fallen silent.
		_, _ = w.conn.Request(farewellSubject, encode(farewell{Worker: w.ID, Dropped: w.dropped}), ackWait/3)
	}()
	for ctx.Err() == nil {
		answer, err := w.greet(ctx)
		switch {
		case w.conn.IsClosed():
			return fmt.Errorf("the server closed the connection: %w", w.conn.LastError())
		case err != nil: // it may be restarting
		case answer.Refusal != "":
			return errors.New("the server refuses this worker: " + answer.Refusal)
		case answer.Consumer != consumer:
			// A restarted server hands out again whatever was in flight.
			endShift()
			if endShift, err = w.startShift(ctx, answer.Consumer); err == nil {
				consumer = answer.Consumer
				announce()
			}
		}
		halt.Pause(ctx, heartbeat)
	}
	return nil
}

func (w *worker) greet(ctx context.Context) (answer welcome, err error) {
	w.mutex.Lock()
	greeting := encode(w.Worker)
	w.mutex.Unlock()
	ctx, cancel := context.WithTimeout(ctx, ackWait/3)
	defer cancel()
	reply, err := w.conn.RequestWithContext(ctx, greetingSubject, greeting)
	if err == nil {
		err = json.Unmarshal(reply.Data, &answer)
	}
	return answer, err
}

func (w *worker) drop(message jetstream.Msg) {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	if about, err := message.Metadata(); err == nil {
		w.dropped[about.Consumer] = append(w.dropped[about.Consumer], about.Sequence.Stream)
	}
}

func (w *worker) startShift(ctx context.Context, consumerName string) (end func(), err error) {
	ctx, end = context.WithCancel(ctx)
	js, err := jetstream.New(w.conn)
	if err != nil {
		return end, err
	}
	consumer, err := js.Consumer(ctx, streamName, consumerName)
	if err != nil {
		return end, err
	}
	w.mutex.Lock()
	clear(w.scopes)
	w.mutex.Unlock()
	cancellations, err := w.conn.Subscribe(cancelSubject, func(message *nats.Msg) {
		if run, err := strconv.ParseInt(string(message.Data), 10, 64); err == nil {
			w.scope(ctx, run).cancel()
		}
	})
	if err != nil {
		return end, err
	}
	context.AfterFunc(ctx, func() { _ = cancellations.Unsubscribe() })
	for range w.Slots {
		w.tasks.Go(func() { w.pull(ctx, consumer) })
	}
	return end, nil
}

func (w *worker) scope(shift context.Context, run int64) scope {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	s, seen := w.scopes[run]
	if !seen {
		s.ctx, s.cancel = context.WithCancel(shift)
		if shift.Err() == nil {
			w.scopes[run] = s
		}
	}
	return s
}

// note lists a trial as running, until the returned function is called.
func (w *worker) note(trial db.TrialKey) (ended func()) {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	if w.Running = append(w.Running, trial); w.idle != nil {
		w.idle.Stop()
	}
	return func() {
		w.mutex.Lock()
		defer w.mutex.Unlock()
		w.Running = slices.DeleteFunc(w.Running, func(other db.TrialKey) bool { return other == trial })
		if w.Finished++; w.idle != nil && len(w.Running) == 0 {
			w.idle.Reset(restAfter)
		}
	}
}

func (w *worker) pull(ctx context.Context, consumer jetstream.Consumer) {
	for ctx.Err() == nil {
		// A pull that was lost with a connection is made again soon.
		fetching, cancel := context.WithTimeout(ctx, ackWait)
		message, err := consumer.Next(jetstream.FetchContext(fetching))
		cancel()
		if err != nil {
			if !errors.Is(err, nats.ErrTimeout) && !errors.Is(err, context.DeadlineExceeded) && ctx.Err() == nil {
				slog.Debug("cannot fetch a trial", "error", err)
				halt.Pause(ctx, heartbeat)
			}
			continue
		}
		stopBeating := beat(message)
		reply, err := w.run(ctx, message.Data())
		// The slot takes its next trial while this result is being stored.
		w.tasks.Go(func() {
			defer stopBeating()
			if err == nil {
				delivering, cancel := context.WithTimeout(ctx, resultPatience)
				defer cancel()
				_, err = w.conn.RequestWithContext(delivering, resultSubject, encode(reply))
			}
			// Without an ack the dispatcher hears that the trial was lost.
			switch {
			case err == nil:
				_ = message.Ack()
			case ctx.Err() != nil:
				w.drop(message)
			case !errors.Is(err, context.Canceled):
				slog.Warn("cannot deliver a trial's result", "error", err)
			}
		})
	}
}

// beat tells JetStream that the message is being worked on, until stopped.
func beat(message jetstream.Msg) (stop func()) {
	ctx, stop := context.WithCancel(context.Background())
	go func() {
		for halt.Pause(ctx, heartbeat) {
			_ = message.InProgress() // the next beat may get through
		}
	}()
	return stop
}
