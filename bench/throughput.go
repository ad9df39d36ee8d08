//go:build linux && bench

package main

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/gorilla/websocket"
)

const (
	throughputSlots = 2
	crowd           = 200
	// Fields of a learning sweep, for trials of three lengths.
	tinyTrials     = `"learners": "chow-liu", "clusters": 1, "nodes": 3, "max_parents": 1, "samples": 20`
	ordinaryTrials = `"learners": "mcmc", "clusters": 2, "nodes": 8, "max_parents": 2, "samples": 1000`
	slowTrials     = ordinaryTrials + `, "mcmc_steps": 2e6`
)

// sweeper drives a running server through its API.
type sweeper struct {
	host   string
	header http.Header
	seed   uint64
}

type sweepState struct {
	ID, Status   string
	Done, Failed int
}

func throughputSuite(ctx context.Context, s *session) (report, error) {
	program, err := s.buildServer(ctx)
	if err != nil {
		return report{}, err
	}
	w, server, err := serve(ctx, program, s.seed, "--data", filepath.Join(s.scratch, "throughput"), "--threads", strconv.Itoa(throughputSlots))
	if err != nil {
		return report{}, err
	}
	defer func() { _, _ = server.Process.Kill(), server.Wait() }()

	tiny, ordinary, rounds := sized(s, 20000, 3000), sized(s, 1500, 300), sized(s, 3, 1)
	storing, _, err := w.timeSweep(ctx, tinyTrials, tiny, 0)
	if err != nil {
		return report{}, err
	}
	ahead, err := w.trialsAheadOfASmallRun(ctx)
	if err != nil {
		return report{}, err
	}
	times, frames := map[int][]float64{}, 0
	for range rounds {
		for _, viewers := range []int{0, crowd} {
			seconds, read, err := w.timeSweep(ctx, ordinaryTrials, ordinary, viewers)
			if err != nil {
				return report{}, err
			}
			times[viewers], frames = append(times[viewers], seconds), frames+read
		}
	}
	middle := func(viewers int) float64 { return slices.Sorted(slices.Values(times[viewers]))[rounds/2] }
	return report{
		setting: fmt.Sprintf("%d tiny trials; then %d ordinary trials, %d times each with and without viewers.", tiny, ordinary, rounds),
		figures: []figure{
			{name: "Tiny trials stored a second", ours: float64(tiny) / storing},
			{name: "Microseconds a tiny trial", ours: 1e6 * storing / float64(tiny), target: 500},
			{name: "Trials of a huge run that end before a small one", ours: float64(ahead), target: throughputSlots},
			{name: "Seconds for a sweep with 200 viewers", ours: middle(crowd), peer: "no viewers", theirs: middle(0), target: 1.1},
			{name: "Frames a reading viewer got in a sweep", ours: float64(frames) / float64(rounds*(crowd-1))},
		},
	}, nil
}

// serve starts a server on loopback, which the caller must end.
func serve(ctx context.Context, program string, seed uint64, flags ...string) (w sweeper, server *exec.Cmd, err error) {
	token := rand.Text()
	server = exec.CommandContext(ctx, program, append(flags, "--addr", "127.0.0.1:0")...)
	server.Env = append(os.Environ(), "CREDENCE_TOKEN="+token)
	w = sweeper{header: http.Header{"Authorization": {"Bearer " + token}}, seed: seed}
	if w.host, err = startServer(server); err != nil {
		return w, nil, err
	}
	return w, server, nil
}

func (w sweeper) send(ctx context.Context, method, path, body string) ([]byte, error) {
	request, err := http.NewRequestWithContext(ctx, method, "http://"+w.host+"/api/v1/"+path, strings.NewReader(body))
	if err != nil {
		return nil, err
	}
	request.Header = w.header
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	answer, err := io.ReadAll(response.Body)
	if response.StatusCode >= http.StatusBadRequest {
		err = fmt.Errorf("%s: %s", response.Status, answer)
	}
	return answer, err
}

func (w sweeper) call(ctx context.Context, method, path, body string) (state sweepState, err error) {
	answer, err := w.send(ctx, method, "experiments"+path, body)
	if err == nil && (json.Unmarshal(answer, &state) != nil || state.Failed > 0) {
		err = fmt.Errorf("the run's state is %s", answer)
	}
	return state, err
}

func (w sweeper) submit(ctx context.Context, fields string, trials int) (sweepState, error) {
	return w.call(ctx, http.MethodPost, "", fmt.Sprintf(`{"kind": "learning-sweep", "seed": %d, "repeats": %d, %s}`, w.seed, trials, fields))
}

// await polls a run until at least that many of its trials are stored.
func (w sweeper) await(ctx context.Context, id string, trials int) (sweepState, error) {
	for ; ; time.Sleep(10 * time.Millisecond) {
		if state, err := w.call(ctx, http.MethodGet, "/"+id, ""); err != nil || state.Done >= trials {
			return state, err
		}
	}
}

func (w sweeper) trialsAheadOfASmallRun(ctx context.Context) (int, error) {
	huge, err := w.submit(ctx, slowTrials, 10000)
	if err != nil {
		return 0, err
	}
	before, err := w.await(ctx, huge.ID, throughputSlots)
	if err != nil {
		return 0, err
	}
	small, err := w.submit(ctx, tinyTrials, 1)
	if err != nil {
		return 0, err
	}
	if _, err := w.await(ctx, small.ID, 1); err != nil {
		return 0, err
	}
	after, err := w.call(ctx, http.MethodPost, "/"+huge.ID+"/cancel", "")
	return after.Done - before.Done, err
}

// timeSweep returns a sweep's seconds, and the frames that its viewers read in
// them. The first viewer never reads.
func (w sweeper) timeSweep(ctx context.Context, fields string, trials, viewers int) (seconds float64, frames int, err error) {
	started := time.Now()
	sweep, err := w.submit(ctx, fields, trials)
	if err != nil {
		return 0, 0, err
	}
	var read atomic.Int64
	var reading sync.WaitGroup
	defer reading.Wait()
	dialer := websocket.Dialer{ReadBufferSize: 64 << 10}
	for viewer := range viewers {
		socket, response, err := dialer.DialContext(ctx, "ws://"+w.host+"/runs/"+sweep.ID+"/live", w.header)
		if err != nil {
			return 0, 0, err
		}
		response.Body.Close()
		defer socket.Close()
		if viewer > 0 {
			reading.Go(func() { discardFrames(socket, &read) })
		}
	}
	_, err = w.await(ctx, sweep.ID, trials)
	return time.Since(started).Seconds(), int(read.Load()), err
}

func discardFrames(socket *websocket.Conn, count *atomic.Int64) {
	// Each call skips the rest of the frame before.
	for _, _, err := socket.NextReader(); err == nil; _, _, err = socket.NextReader() {
		count.Add(1)
	}
}
