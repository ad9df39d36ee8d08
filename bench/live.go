//go:build linux && bench

package main

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/gorilla/websocket"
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

func liveSuite(ctx context.Context, s *session) (report, error) {
	program, err := s.buildServer(ctx)
	if err != nil {
		return report{}, err
	}
	rng := seed.Rand(s.seed, "live")
	model := bayes.Generate(bayes.Shape{Clusters: 10, Nodes: 20, MaxParents: 3, ORShare: bayes.DefaultORShare}, rng)
	for _, node := range rng.Perm(len(model.Nodes))[:5] {
		model.Nodes[node].Value = 1
	}
	w, server, err := serve(ctx, program, s.seed, "--data", filepath.Join(s.scratch, "live"))
	if err != nil {
		return report{}, err
	}
	defer func() { _, _ = server.Process.Kill(), server.Wait() }()
	if err := w.watchGraph(ctx, model); err != nil {
		return report{}, err
	}

	alerts := make([]string, sized(s, 5000, 300))
	for i := range alerts {
		when := time.Date(2024, 1, 1+i/alertsPerEpisode, 0, 0, i%alertsPerEpisode, 0, time.UTC)
		alerts[i] = fmt.Sprintf(eveAlert, when.Format(time.RFC3339), 1+rng.IntN(len(model.Nodes)))
	}
	delays, err := w.alertDelays(ctx, alerts)
	if err != nil {
		return report{}, err
	}
	slices.Sort(delays)
	return report{
		setting: fmt.Sprintf("%d alerts at 1,000 a second, in episodes of %d, for a generated graph of %d nodes with 5 critical assets.",
			len(alerts), alertsPerEpisode, len(model.Nodes)),
		figures: []figure{
			{name: "Milliseconds to the page, median", ours: delays[len(delays)/2]},
			{name: "Milliseconds to the page, 95th percentile", ours: delays[len(delays)*95/100], target: 100},
			{name: "Milliseconds to the page, slowest", ours: delays[len(delays)-1]},
		},
	}, nil
}

// watchGraph gives a new server its graph 1, with a rule for each node.
func (w sweeper) watchGraph(ctx context.Context, model *bayes.Model) error {
	rules := make([]watch.Rule, len(model.Nodes))
	for i := range rules {
		rules[i] = watch.Rule{Signature: fmt.Sprint("1:", i+1), Node: model.Nodes[i].Name, Reliability: watch.DefaultReliability}
	}
	post := func(path string, value any) error {
		body, err := json.Marshal(value)
		if err == nil {
			_, err = w.send(ctx, http.MethodPost, path, string(body))
		}
		return err
	}
	return errors.Join(post("graphs", model), post("graphs/1/watch/rules", rules))
}

func (s *session) buildServer(ctx context.Context) (program string, err error) {
	program = filepath.Join(s.scratch, "credence")
	if output, err := exec.CommandContext(ctx, "go", "build", "-o", program, "./cmd/web").CombinedOutput(); err != nil {
		return "", fmt.Errorf("%w\n%s", err, output)
	}
	return program, nil
}

// startServer returns the address in the link that the server prints.
func startServer(server *exec.Cmd) (string, error) {
	messages, err := server.StderrPipe()
	if err != nil {
		return "", err
	}
	if err := server.Start(); err != nil {
		return "", err
	}
	for lines := bufio.NewScanner(messages); lines.Scan(); {
		if link, err := url.Parse(strings.TrimSpace(lines.Text())); err == nil && link.Host != "" {
			go func() { _, _ = io.Copy(io.Discard, messages) }() // a full pipe would block its log
			return link.Host, nil
		}
	}
	return "", errors.Join(errors.New("the server printed no link"), server.Wait())
}

// alertDelays sends the alerts in one request, and returns the milliseconds from
// when each was due until a frame that counts it had been read. A sender that is
// held up therefore counts against the server.
func (w sweeper) alertDelays(ctx context.Context, alerts []string) (delays []float64, _ error) {
	socket, response, err := websocket.DefaultDialer.DialContext(ctx, "ws://"+w.host+"/graphs/1/watch/live", w.header)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	defer socket.Close()
	if _, _, err := socket.ReadMessage(); err != nil {
		return nil, err
	}
	body, sender := io.Pipe()
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, "http://"+w.host+"/api/v1/graphs/1/alerts?sensor=bench", body)
	if err != nil {
		return nil, err
	}
	request.Header = w.header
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
		response, err := http.DefaultClient.Do(request)
		if err != nil {
			return err
		}
		defer response.Body.Close()
		if response.StatusCode != http.StatusOK {
			return fmt.Errorf("the alerts were answered with %s", response.Status)
		}
		return nil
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
	return delays, errors.Join(err, group.Wait())
}
