//go:build linux && bench

package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"time"

	"golang.org/x/sync/errgroup"

	"credence/internal/bayes"
	"credence/internal/bayes/watch"
	"credence/internal/seed"
)

const (
	alertInterval    = time.Millisecond
	alertsPerEpisode = 100
	eveAlert         = `{"timestamp":%q,"event_type":"alert","src_ip":"10.0.0.1","dest_ip":"10.0.0.2","alert":{"signature_id":%d,"signature":"Generated"}}` + "\n"
)

var shownCount = regexp.MustCompile(`id="received" data-count="(\d+)"`)

func liveSuite(ctx context.Context, s *session) report {
	rng := seed.Rand(s.seed, "live")
	model := bayes.Generate(bayes.Shape{Clusters: 10, Nodes: 20, MaxParents: 3, ORShare: bayes.DefaultORShare}, rng)
	for _, node := range rng.Perm(len(model.Nodes))[:5] {
		model.Nodes[node].Value = 1
	}
	w := serve(ctx, s.buildServer(ctx), s.seed, "--data", filepath.Join(s.scratch, "live"))
	defer w.stop()
	w.watchGraph(model)

	alerts := make([]string, sized(s, 5000, 300))
	for i := range alerts {
		when := time.Date(2024, 1, 1+i/alertsPerEpisode, 0, 0, i%alertsPerEpisode, 0, time.UTC)
		alerts[i] = fmt.Sprintf(eveAlert, when.Format(time.RFC3339), 1+rng.IntN(len(model.Nodes)))
	}
	delays := w.alertDelays(alerts)
	slices.Sort(delays)
	return report{
		setting: fmt.Sprintf("%d alerts at 1,000 a second, in episodes of %d, for a generated graph of %d nodes with 5 critical assets.",
			len(alerts), alertsPerEpisode, len(model.Nodes)),
		figures: []figure{
			{name: "Milliseconds to the page, median", ours: delays[len(delays)/2]},
			{name: "Milliseconds to the page, 95th percentile", ours: delays[len(delays)*95/100], target: 100},
			{name: "Milliseconds to the page, slowest", ours: delays[len(delays)-1]},
		},
	}
}

// watchGraph gives a new server its graph 1, with a rule for each node.
func (w *server) watchGraph(model *bayes.Model) {
	rules := make([]watch.Rule, len(model.Nodes))
	for i := range rules {
		rules[i] = watch.Rule{Signature: fmt.Sprint("1:", i+1), Node: model.Nodes[i].Name, Reliability: watch.DefaultReliability}
	}
	w.postJSON("graphs", must(json.Marshal(model)))
	w.postJSON("graphs/1/watch/rules", must(json.Marshal(rules)))
}

// alertDelays sends the alerts in one request, and returns the milliseconds from
// when each was due until a frame that counts it had been read. A sender that is
// held up therefore counts against the server.
func (w *server) alertDelays(alerts []string) (delays []float64) {
	socket := w.dial("/graphs/1/watch/live")
	defer socket.Close()
	_, _, err := socket.ReadMessage()
	check(err)
	body, sender := io.Pipe()
	start := time.Now()
	due := func(alert int) time.Time { return start.Add(time.Duration(alert) * alertInterval) }
	var group errgroup.Group
	group.Go(func() error {
		defer sender.Close()
		for i, alert := range alerts {
			time.Sleep(time.Until(due(i)))
			if _, err := io.WriteString(sender, alert); err != nil {
				return err
			}
		}
		return nil
	})
	group.Go(func() error {
		return try(func() {
			w.exchange(w.ctx, http.MethodPost, api+"graphs/1/alerts?sensor=bench", "text/plain", body, io.Discard)
		})
	})
	err = socket.SetReadDeadline(due(len(alerts)).Add(10 * time.Second))
	for err == nil && len(delays) < len(alerts) {
		var page []byte
		_, page, err = socket.ReadMessage()
		if count := shownCount.FindSubmatch(page); count != nil {
			for shown, _ := strconv.Atoi(string(count[1])); len(delays) < shown; {
				delays = append(delays, 1e3*time.Since(due(len(delays))).Seconds())
			}
		}
	}
	check(errors.Join(err, group.Wait()))
	return delays
}
