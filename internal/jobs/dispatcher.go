package jobs

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"credence/internal/db"
	"credence/internal/experiment"
	"credence/internal/memo"
	"credence/internal/pipelines"
	"credence/internal/record"
	"credence/internal/tabular"
)

var errOtherColumns = errors.New("the worker sent a result with other columns than this version's")

var errTooLarge = fmt.Errorf("its spec and parameters take more than the %d KiB that can be sent to a worker", maxMessageBytes>>10)

var errInterrupted = fmt.Errorf("its process stopped %d times while it ran; it may need more memory than there is", maxAttempts)

// dispatcher owns the schedule. Only its goroutine touches the fields that are
// not safe for concurrent use; others send it events.
type dispatcher struct {
	schedule
	Config
	broker *broker
	roster *roster
	// health is the latest round's, for anyone to read.
	health           atomic.Pointer[Health]
	finished, failed int
	// storeFails is about the database; heldBlobs wait for room on the disk.
	storeFails bool
	heldBlobs  int
	// By a run's ID, watchers holds the channel that closes at its next change, and previews the latest of its trials.
	watchers, previews sync.Map
	// published numbers the messages, as de-duplication outlives their acks.
	published int
	events    chan func()
	cancelled map[int64]bool
	// manned holds when each queue last had a worker.
	manned map[string]time.Time
	// unsaved results wait for the next batch, with the requests to answer.
	unsaved  []db.FinishedTrial
	requests []*nats.Msg
}

// send hands an event to the dispatcher's goroutine.
func (d *dispatcher) send(ctx context.Context, event func()) {
	select {
	case d.events <- event:
	case <-ctx.Done():
	}
}

// listen passes each message of a subject to handle, decoded.
func listen[T any](conn *nats.Conn, subject string, handle func(T, *nats.Msg)) error {
	_, err := conn.Subscribe(subject, func(message *nats.Msg) {
		var content T
		if err := json.Unmarshal(message.Data, &content); err != nil {
			slog.Error("a worker sent an unreadable message", "subject", subject, "error", err)
			return
		}
		handle(content, message)
	})
	return err
}

func (d *dispatcher) subscribe(ctx context.Context) error {
	conn := d.broker.conn
	_, greetingErr := conn.Subscribe(greetingSubject, func(request *nats.Msg) {
		greeted, running := d.roster.greet(request.Data, func(queue string) (string, error) { return d.broker.consumerOf(ctx, queue) })
		reply(request, encode(greeted))
		// As any event, this also fills new slots.
		d.send(ctx, func() {
			for _, trial := range running {
				if d.cancelled[trial.Experiment] { // the worker was cut off when it was told
					d.cancel(ctx, trial.Experiment)
				}
			}
		})
	})
	return errors.Join(greetingErr,
		listen(conn, resultSubject, func(r result, request *nats.Msg) {
			finished, err := d.openResult(r)
			d.send(ctx, func() { d.receive(ctx, finished, err, r.Took, request) })
		}),
		listen(conn, lostSubject, func(lost advisory, _ *nats.Msg) { d.send(ctx, func() { d.recoverLost(ctx, lost.Sequence) }) }),
		listen(conn, previewSubject, func(p preview, _ *nats.Msg) { d.send(ctx, func() { d.show(p) }) }),
		listen(conn, farewellSubject, func(f farewell, request *nats.Msg) {
			d.roster.remove(f.Worker)
			for consumer, dropped := range f.Dropped {
				if strings.HasPrefix(consumer, d.broker.consumers) {
					d.send(ctx, func() { d.takeBack(ctx, dropped) })
				}
			}
			reply(request, nil)
		}),
		conn.Flush())
}

// reply answers only into a worker's inbox. Any other subject would lend the
// worker the server's rights.
func reply(request *nats.Msg, answer []byte) {
	if strings.HasPrefix(request.Reply, workerInbox+".") {
		_ = request.Respond(answer) // a worker that has gone needs no answer
	}
}

// openResult leaves a large detail in its blob. After an error the trial has no rows.
func (d *dispatcher) openResult(r result) (finished db.FinishedTrial, err error) {
	finished = db.FinishedTrial{TrialKey: r.Trial, Worker: r.Worker, Architecture: r.Architecture}
	var head outcomeHead
	if finished.Detail.BlobHash = r.OutcomeHash; r.OutcomeHash != "" {
		head, _, err = openStoredOutcome(d.Blobs, r.OutcomeHash)
	} else {
		var detail *io.SectionReader
		head, detail, err = openOutcome(experiment.InMemory(r.Outcome))
		finished.Detail.Content, _ = io.ReadAll(detail)
	}
	if finished.Rows, finished.Failed = head.Rows, head.Error != ""; finished.Failed && len(head.Rows) == 0 {
		err = errors.New(head.Error)
	}
	return finished, err
}

// loop handles all waiting events and then writes once, so batches grow with
// the load.
func (d *dispatcher) loop(ctx context.Context) {
	// A write that has begun is finished, even during shutdown.
	writing := context.WithoutCancel(ctx)
	// A round that failed is tried again, and a worker's silence sends no event.
	tick := time.Tick(time.Second)
	for {
		pools, err := d.roster.pools(), d.save(writing)
		d.clearDeserted(writing, pools)
		for _, p := range pools {
			err = errors.Join(err, d.dispatch(writing, p))
		}
		d.noteRound(pools, err)
		select {
		case <-ctx.Done():
			d.shutDown(writing)
			return
		case <-tick:
		case event := <-d.events:
			event()
			for range len(d.events) {
				(<-d.events)()
			}
		}
	}
}

// activate queues trials of a run, which may be active already.
func (d *dispatcher) activate(run record.Run, pending []db.PendingTrial) {
	active := &activeRun{Run: run, waiting: map[string][]db.PendingTrial{}, inFlight: map[int]flight{}}
	if kind, known := pipelines.Find(run.Kind); known {
		active.made = kind.Columns
	}
	d.runs[run.ID] = cmp.Or(d.runs[run.ID], active)
	for _, trial := range pending {
		d.retryOrFail(trial)
	}
}

func (d *dispatcher) retryOrFail(trial db.PendingTrial) {
	if trial.Attempts < maxAttempts {
		d.putBack(trial)
		return
	}
	d.fail(trial, errInterrupted)
}

// fail ends a trial for which no worker will answer.
func (d *dispatcher) fail(trial db.PendingTrial, cause error) {
	run := d.runs[trial.Experiment]
	delete(run.inFlight, trial.Number)
	finished := failure(run, trial.TrialKey, cause)
	if spec, err := pipelines.Restore(run.Spec); err == nil {
		finished.Rows = run.stored(spec.Fail(trial.Number, trial.Task, cause).Rows)
	}
	d.unsaved = append(d.unsaved, finished)
}

// stored puts a trial's cells under the run's own columns, by name.
func (run *activeRun) stored(rows [][]tabular.Cell) [][]tabular.Cell {
	if slices.Equal(run.made, run.Columns) {
		return rows
	}
	made := tabular.Table{Columns: run.made}
	for i, row := range rows {
		rows[i] = make([]tabular.Cell, len(run.Columns))
		for to, column := range run.Columns {
			if from := made.Index(column.Name); from >= 0 {
				rows[i][to] = row[from]
			}
		}
	}
	return rows
}

// failure is a failed trial whose row holds only its number and its error.
func failure(run *activeRun, trial db.TrialKey, cause error) db.FinishedTrial {
	row := make([]tabular.Cell, len(run.Columns))
	row[0], row[len(row)-1] = tabular.Number(trial.Number), tabular.Text(cause.Error())
	return db.FinishedTrial{TrialKey: trial, Failed: true, Rows: [][]tabular.Cell{row}}
}

func (d *dispatcher) receive(ctx context.Context, finished db.FinishedTrial, err error, took time.Duration, request *nats.Msg) {
	d.requests = append(d.requests, request)
	if run, active := d.runs[finished.Experiment]; active {
		// A result that no table could hold must not block the batch of all others.
		if slices.ContainsFunc(finished.Rows, func(row []tabular.Cell) bool { return len(row) != len(run.made) }) {
			err = errOtherColumns
		}
		if err == nil && !finished.Failed {
			_, err = d.shelve(context.WithoutCancel(ctx), run.Run, finished.Detail)
		}
		if err != nil {
			finished = failure(run, finished.TrialKey, err)
		} else {
			finished.Rows = run.stored(finished.Rows)
		}
		delete(run.inFlight, finished.Number)
		run.observe(took)
		d.unsaved = append(d.unsaved, finished)
	}
}

// show follows one trial of a run to its end, so that the picture does not
// jump between trials.
func (d *dispatcher) show(p preview) {
	if !d.isInFlight(p.Trial) {
		return
	}
	if run := d.runs[p.Trial.Experiment]; run.previewed == p.Trial || !d.isInFlight(run.previewed) {
		run.previewed = p.Trial
		d.previews.Store(run.ID, p.Detail)
		d.announce(run.ID)
	}
}

func (d *dispatcher) forget(run int64) {
	delete(d.runs, run)
	d.previews.Delete(run)
	d.announce(run)
	if len(d.runs) == 0 {
		go memo.Rest()
	}
}

// withdraw removes a message that no worker will finish, and returns its trial
// if that is still in flight.
func (d *dispatcher) withdraw(ctx context.Context, sequence uint64) (db.PendingTrial, bool) {
	// JetStream keeps a message that it has given up on. It is gone already if
	// its run was cancelled.
	_ = d.broker.stream.DeleteMsg(ctx, sequence)
	for _, run := range d.runs {
		for _, trial := range run.inFlight {
			if trial.sequence == sequence {
				return trial.PendingTrial, true
			}
		}
	}
	return db.PendingTrial{}, false
}

func (d *dispatcher) recoverLost(ctx context.Context, sequence uint64) {
	if lost, found := d.withdraw(ctx, sequence); found {
		slog.Warn("a trial's worker fell silent", "run", d.runs[lost.Experiment].PublicID, "trial", lost.Number, "attempt", lost.Attempts)
		d.retryOrFail(lost)
	}
}

// takeBack queues again the trials of a worker that left, and gives back their attempts.
func (d *dispatcher) takeBack(ctx context.Context, sequences []uint64) {
	var returned []db.PendingTrial
	for _, sequence := range sequences {
		if trial, found := d.withdraw(ctx, sequence); found {
			trial.Attempts--
			d.putBack(trial)
			returned = append(returned, trial)
		}
	}
	if err := d.DB.RecordAttempts(context.WithoutCancel(ctx), returned); err != nil {
		slog.Error("cannot store that a worker left", "error", err)
	}
}

// clearDeserted takes back the trials that still lie in a queue whose workers have gone. It waits
// until any that a worker took have been counted as lost.
func (d *dispatcher) clearDeserted(ctx context.Context, pools []pool) {
	for _, p := range pools {
		d.manned[p.queue] = time.Now()
	}
	for queue, last := range d.manned {
		if time.Since(last) < ackWait+2*heartbeat {
			continue
		}
		var left []uint64
		for _, run := range d.runs {
			for _, trial := range run.inFlight {
				if trial.queue == queue {
					left = append(left, trial.sequence)
				}
			}
		}
		d.takeBack(ctx, left)
		delete(d.manned, queue)
	}
}

func (d *dispatcher) cancel(ctx context.Context, id int64) {
	d.forget(id)
	d.cancelled[id] = true
	// A purge does not reach the trials that workers already hold.
	err := errors.Join(
		d.broker.conn.Publish(cancelSubject, fmt.Append(nil, id)),
		d.broker.stream.Purge(ctx, jetstream.WithPurgeSubject(trialSubject(id, "*"))))
	if err != nil {
		slog.Error("cannot stop the trials of a cancelled run", "error", err)
	}
}

func (d *dispatcher) save(ctx context.Context) error {
	if len(d.unsaved) > 0 {
		completed, err := d.DB.FinishTrials(ctx, d.unsaved)
		if err != nil {
			return err
		}
		for _, id := range completed {
			d.forget(id)
		}
		for _, trial := range d.unsaved {
			if d.finished++; trial.Failed {
				d.failed++
			}
			d.announce(trial.Experiment)
		}
	}
	for _, request := range d.requests {
		reply(request, nil)
	}
	d.unsaved, d.requests = nil, nil
	return nil
}

func (d *dispatcher) dispatch(ctx context.Context, p pool) error {
	if len(d.unsaved) > 0 {
		return nil // more work is pointless while results cannot be stored
	}
	trials := d.next(p)
	if len(trials) == 0 {
		return nil
	}
	err := d.DB.RecordAttempts(ctx, trials)
	for _, trial := range trials {
		if err == nil {
			err = d.publish(ctx, trial, p.queue)
		}
		if errors.Is(err, nats.ErrMaxPayload) {
			d.fail(trial, errTooLarge)
			err = nil
		} else if err != nil {
			trial.Attempts--
			d.putBack(trial)
		}
	}
	return err
}

func (d *dispatcher) publish(ctx context.Context, trial db.PendingTrial, queue string) error {
	run := d.runs[trial.Experiment]
	if run.Status == record.Queued {
		run.Status = record.Running
		d.announce(run.ID)
	}
	message, err := json.Marshal(assignment{Trial: trial.TrialKey, Spec: run.Spec, Task: trial.Task, Siblings: run.Total})
	if err != nil {
		return err
	}
	d.published++
	ack, err := d.broker.js.Publish(ctx, trialSubject(run.ID, queue), message,
		jetstream.WithMsgID(fmt.Sprint(run.ID, "/", trial.Number, "/", d.published)))
	if err == nil {
		run.inFlight[trial.Number] = flight{PendingTrial: trial, sequence: ack.Sequence, queue: queue}
	}
	return err
}

// shutDown gives back the attempts in flight, which were not at fault.
func (d *dispatcher) shutDown(ctx context.Context) {
	var interrupted []db.PendingTrial
	for _, run := range d.runs {
		for _, trial := range run.inFlight {
			trial.Attempts--
			interrupted = append(interrupted, trial.PendingTrial)
		}
	}
	if err := errors.Join(d.save(ctx), d.DB.RecordAttempts(ctx, interrupted)); err != nil {
		slog.Error("cannot store progress at shutdown", "error", err)
	}
}
