//go:build linux && bench

package main

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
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

func throughputSuite(ctx context.Context, s *session) report {
	w := serve(ctx, s.buildServer(ctx), s.seed, "--data", filepath.Join(s.scratch, "throughput"), "--threads", strconv.Itoa(throughputSlots))
	defer w.stop()

	tiny, ordinary, rounds := sized(s, 20000, 3000), sized(s, 1500, 300), sized(s, 3, 1)
	storing, _ := w.timeSweep(tinyTrials, tiny, 0)
	ahead := w.trialsAheadOfASmallRun()
	times, frames := map[int][]float64{}, 0
	for range rounds {
		for _, viewers := range []int{0, crowd} {
			seconds, read := w.timeSweep(ordinaryTrials, ordinary, viewers)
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
	}
}

func (w *server) trialsAheadOfASmallRun() int {
	huge := w.sweep(slowTrials, 10000).ID
	before := w.await(huge, throughputSlots, keenly)
	w.await(w.sweep(tinyTrials, 1).ID, 1, keenly)
	return decode[runState](w.postJSON("experiments/"+huge+"/cancel", nil)).Done - before.Done
}

// timeSweep returns a sweep's seconds, and the frames that its viewers read in
// them. The first viewer never reads.
func (w *server) timeSweep(fields string, trials, viewers int) (seconds float64, frames int) {
	started := time.Now()
	sweep := w.sweep(fields, trials)
	var read atomic.Int64
	var reading sync.WaitGroup
	defer reading.Wait()
	for viewer := range viewers {
		socket := w.dial("/runs/" + sweep.ID + "/live")
		defer socket.Close()
		if viewer > 0 {
			reading.Go(func() { discardFrames(socket, &read) })
		}
	}
	w.await(sweep.ID, trials, keenly)
	return time.Since(started).Seconds(), int(read.Load())
}

func discardFrames(socket *websocket.Conn, count *atomic.Int64) {
	// Each call skips the rest of the frame before.
	for _, _, err := socket.NextReader(); err == nil; _, _, err = socket.NextReader() {
		count.Add(1)
	}
}
