//go:build linux && bench

package main

import (
	"bufio"
	"bytes"
	"context"
	"encoding/csv"
	"fmt"
	"io"
	"net/netip"
	"os/exec"
	"path/filepath"
	"slices"
	"time"

	"credence/internal/baseline"
	"credence/internal/detect"
	"credence/internal/evaluate"
	"credence/internal/format/capture/capturetest"
	"credence/internal/format/testbedfile"
	"credence/internal/fusion"
	"credence/internal/halt"
	"credence/internal/lists"
	"credence/internal/testbed"
	"credence/internal/testbed/simulate"
)

var batadal = filepath.Join("..", "shared", "process", "batadal")

// baselinesSuite measures detectors that have learned from normal data alone.
func baselinesSuite(ctx context.Context, s *session) report {
	program, rigs := s.buildServer(ctx), sized(s, 50, 2)
	return report{
		setting:  fmt.Sprintf("%d simulated rigs for each fault.", rigs),
		packages: []string{scikitLearn},
		figures:  slices.Concat(s.onBATADAL(ctx, program), onHeldOutCaptures(ctx), s.onRigs(ctx, rigs), []figure{s.liveDelay(ctx, program)}),
	}
}

func learnAndDetect(ctx context.Context, normal, later testbed.Sensor) (*detect.Detector, detect.Detection) {
	learned, _, err := baseline.Learn(ctx, []baseline.Recording{{Sensor: &normal}}, baseline.Settings{})
	check(err)
	detector := detect.OfBaseline(learned, &testbed.Dataset{}, fusion.DefaultSettings())
	return detector, must(detector.Detect(ctx, &testbed.Scenario{Sensors: []testbed.Sensor{later}}))
}

func (s *session) onBATADAL(ctx context.Context, program string) []figure {
	files := []string{filepath.Join(batadal, "BATADAL_dataset03.csv"), filepath.Join(batadal, "BATADAL_dataset04.csv")}
	detector, windows := filepath.Join(s.scratch, "detector.json"), filepath.Join(s.scratch, "windows.csv")
	commands := spentSeconds(onOneThread(exec.CommandContext(ctx, program, "baseline", files[0], "--save-detector", detector))) +
		spentSeconds(onOneThread(exec.CommandContext(ctx, program, "detect", detector, files[1], "--windows", windows)))
	score, f1 := figure{name: "BATADAL, S", target: 0.96, bound: noLess}, figure{name: "BATADAL, F1", target: 0.88, bound: noLess}
	tool := filepath.Join("..", "shared", "tools", "score_batadal.py")
	scorer := exec.CommandContext(ctx, "python3", "-B", tool, filepath.Join(batadal, "dataset04.attacks.csv"), windows)
	must(fmt.Sscanf(string(must(scorer.Output())), "S %g, F1 %g", &score.ours, &f1.ours))

	sensors := lists.Map(files, func(path string) testbed.Sensor {
		anywhere := func(string, bool) (string, error) { return "plant", nil }
		return must(testbedfile.OpenBare(ctx, []testbedfile.BareFile{{Name: path, Path: path}}, testbedfile.Options{}, anywhere)).Scenarios[0].Sensors[0]
	})
	speed := figure{name: "BATADAL, seconds to train and score", speedUp: true}
	speed.ours = timed(steadySeconds, func() { learnAndDetect(ctx, sensors[0], sensors[1]) })
	table := labelledTable{learned: len(sensors[0].Times), attack: make([]bool, len(sensors[0].Times)+len(sensors[1].Times))}
	for i, feature := range sensors[0].Features {
		table.columns = append(table.columns, slices.Concat(feature.Values, sensors[1].Features[i].Values))
	}
	table.write(filepath.Join(s.scratch, "batadal"))
	scores, f1s, speeds := []figure{score}, []figure{f1}, []figure(nil)
	for i, call := range s.peers.run(ctx, peerSeconds, "anomalies.py", fmt.Sprint(s.seed), fmt.Sprint(steadySeconds), filepath.Join(s.scratch, "batadal")) {
		peer := []string{"isolation forest", "PCA"}[i]
		bestScore, bestF1 := atBestThresholds(lists.Map(call.results[0], parseNumber), batadalAttacks(sensors[1].Times))
		scores, f1s = append(scores, score.beside(peer, bestScore)), append(f1s, f1.beside(peer, bestF1))
		speed.peer, speed.theirs, speed.target = peer, call.seconds, []float64{10, 0}[i]
		speeds = append(speeds, speed)
	}
	return slices.Concat(scores, f1s, speeds, []figure{{name: "BATADAL, seconds for both commands", ours: commands}})
}

// batadalAttacks returns each one's first row, and that after its last.
func batadalAttacks(times []int64) [][2]int {
	rowAt := func(text string) int {
		row, _ := slices.BinarySearch(times, must(time.Parse(time.RFC3339, text)).UnixNano())
		return row
	}
	rows := must(csv.NewReader(bytes.NewReader(readFile(filepath.Join(batadal, "dataset04.attacks.csv")))).ReadAll())
	return lists.Map(rows[1:], func(row []string) [2]int { return [2]int{rowAt(row[0]), rowAt(row[1])} })
}

// atBestThresholds returns the best S and the best F1 that any threshold gives, on the scores or on their means over six rows.
func atBestThresholds(scores []float64, attacks [][2]int) (bestScore, bestF1 float64) {
	means := make([]float64, len(scores))
	for row := range scores {
		recent := scores[max(0, row-5) : row+1]
		for _, score := range recent {
			means[row] += score / float64(len(recent))
		}
	}
	for _, series := range [][]float64{scores, means} {
		for _, threshold := range series {
			alarms := func(score float64) bool { return score >= threshold }
			raised, hits, attacked, delay := float64(len(lists.Where(series, alarms))), 0.0, 0.0, 0.0
			for _, attack := range attacks {
				during := series[attack[0]:attack[1]]
				hits, attacked = hits+float64(len(lists.Where(during, alarms))), attacked+float64(len(during))
				if first := slices.IndexFunc(during, alarms); first < 0 {
					delay++
				} else {
					delay += float64(first) / float64(len(during)-1)
				}
			}
			rates := (hits/attacked + 1 - (raised-hits)/(float64(len(series))-attacked)) / 2
			bestScore, bestF1 = max(bestScore, (1-delay/float64(len(attacks))+rates)/2), max(bestF1, 2*hits/(raised+attacked))
		}
	}
	return bestScore, bestF1
}

func onHeldOutCaptures(ctx context.Context) []figure {
	captures := must(testbedfile.Open(ctx, filepath.Join("..", "shared", "mitm"), testbedfile.Options{Input: testbed.Captures}))
	settings := evaluate.DefaultSettings()
	settings.Classifier = detect.BaselineMethod
	var counts evaluate.Counts
	for _, scenario := range captures.Scenarios {
		scored := must(evaluate.Score(ctx, captures, scenario.Name, settings))
		check(scored.Judge(ctx, fusion.DefaultSettings(), func(_ fusion.Window, w evaluate.Judged) { counts.Count(w) }))
	}
	name := fmt.Sprintf("Held-out captures, %% of %d windows wrong", counts.Windows())
	return []figure{{name: name, ours: 100 * (1 - counts.Accuracy()), target: 5}}
}

// onRigs learns from 400 rows, and counts the alarms among 600 that begin 200 later.
func (s *session) onRigs(ctx context.Context, rigs int) (figures []figure) {
	const learned, onset, rows = 400, 600, 1200
	for _, fault := range append([]simulate.RigFault{simulate.NoFault}, simulate.RigFaults...) {
		share := figure{name: fmt.Sprintf("Rig, fault %s, %% of rows that alarm", fault)}
		for i := range uint64(rigs) {
			rig := simulate.Rig(s.seed+i, rows, fault, onset, rows)
			detector, found := learnAndDetect(ctx, rig.Slice(0, learned), rig.Slice(learned, rows))
			for w := range must(fusion.NewFuser(detector.Fuse, fusion.State{})).Fuse(halt.On(ctx), found.Scores) {
				if w.Decision == fusion.Attack && w.Start.UnixNano() >= rig.Times[onset] {
					share.ours += 100.0 / (rows - onset) / float64(rigs)
				}
			}
		}
		figures = append(figures, share)
	}
	return figures
}

// liveDelay times a poll from a new host, from its packet on the pipe to its line.
func (s *session) liveDelay(ctx context.Context, program string) figure {
	normal, detector := filepath.Join(s.scratch, "normal.pcap"), filepath.Join(s.scratch, "live.json")
	writeFile(normal, func(w io.Writer) { must(writePolls(w, s.seed, 5_000_000, busy)) })
	onOneThread(exec.CommandContext(ctx, program, "baseline", normal, "--save-detector", detector))
	live := exec.CommandContext(ctx, program, "detect", detector, "-", "--format", "json")
	in, out := must(live.StdinPipe()), bufio.NewScanner(must(live.StdoutPipe()))
	check(live.Start())
	must(writePolls(in, s.seed+1, 100_000, busy))
	time.Sleep(time.Second)
	stranger, station := netip.MustParseAddrPort("10.0.0.66:40000"), netip.MustParseAddrPort("10.0.1.1:20000")
	poll := capturetest.TCP(stranger, station, 0, 0, capturetest.Frames(1, 2, []byte{0xc0, 1, 60, 1, 6}))
	sent := time.Now()
	must(in.Write(capturetest.AppendPacket(nil, firstPoll.Add(5*time.Second).UnixNano(), append([]byte(ethernetHeader), poll...))))
	if !out.Scan() || !bytes.Contains(out.Bytes(), []byte("10.0.0.66")) {
		failf("the first incident is %q", out.Text())
	}
	delay := time.Since(sent)
	check(in.Close())
	check(live.Wait())
	return figure{name: "Live, seconds from a packet to its incident", ours: delay.Seconds(), target: 16}
}
