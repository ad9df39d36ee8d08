package server

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/danielgtaylor/huma/v2"
	"github.com/labstack/echo/v4"

	"credence/internal/bayes"
	"credence/internal/bayes/watch"
	"credence/internal/format/alertlog"
	"credence/internal/format/table"
	"credence/internal/lists"
	"credence/internal/monitor"
	"credence/internal/refusal"
	"credence/internal/view"
)

type apiWatch struct {
	Version    int              `json:"version" doc:"That of the graph"`
	EpisodeGap string           `json:"episode_gap" doc:"An episode ends when it has had no new node for so long"`
	Rules      []apiRule        `json:"rules"`
	Received   int              `json:"received"`
	Unmatched  int              `json:"unmatched" doc:"The alerts that matched no rule"`
	Simulated  bool             `json:"simulated"`
	Episode    *apiEpisode      `json:"episode,omitempty" doc:"The one that the nodes' figures are for"`
	Recent     []apiEpisode     `json:"recent_episodes" doc:"The gravest that are open, then the latest that have ended, and the gravest of all"`
	Nodes      []apiWatchedNode `json:"nodes"`
	Exact      bool             `json:"exact" doc:"False if the probabilities are estimates"`
	Margin     float64          `json:"margin,omitempty" doc:"For sampled probabilities, the widest half of a 95% interval"`
	Fault      string           `json:"fault,omitempty" doc:"Why there are no probabilities"`
	Episodes   int              `json:"episodes" doc:"Those that the proposals rest on"`
	Proposals  []apiProposal    `json:"proposals"`
}

type apiEpisode struct {
	ID      string      `json:"id"`
	Start   time.Time   `json:"start"`
	End     time.Time   `json:"end"`
	Open    bool        `json:"open"`
	Sources watch.Hosts `json:"sources"`
	Hosts   watch.Hosts `json:"hosts"`
	Alerts  int         `json:"alerts"`
	Nodes   []string    `json:"nodes" doc:"In the order of their first alerts"`
}

type chosenEpisode struct {
	ID      int64  `path:"graph"`
	Episode string `query:"episode" doc:"An ID from recent_episodes; by default the gravest that is open"`
}

type apiRule struct {
	Key string `json:"key"`
	watch.Rule
	Dormant bool `json:"dormant" doc:"It does not suit this version of the graph"`
}

type apiProposal struct {
	Key string `json:"key"`
	watch.Proposal
}

type apiWatchedNode struct {
	Name          string    `json:"name"`
	Probabilities []float64 `json:"probabilities,omitempty" doc:"One for each state; a gate's second is that of a compromise"`
	Alerts        int       `json:"alerts" doc:"In the episode that is shown"`
}

type apiNewRule struct {
	Node        string       `json:"node"`
	Sensor      string       `json:"sensor,omitempty"`
	Signature   string       `json:"signature,omitempty" doc:"An alert's id or a part of its message; * stands for any text. In double quotes, the whole id or message"`
	Class       string       `json:"class,omitempty" doc:"An alert's whole class"`
	Host        string       `json:"host,omitempty" doc:"An address, a CIDR range or a name; in double quotes, any name"`
	Reliability *reliability `json:"reliability,omitempty" doc:"The belief that one such alert earns: above 0 and at most 1, or a percentage such as 80%. By default 0.9"`
}

// typedRules reads the rules of a form or a call.
func typedRules(typed ...apiNewRule) (rules []watch.Rule, _ error) {
	trim := strings.TrimSpace
	for _, r := range typed {
		rule := watch.Rule{Node: r.Node, Sensor: trim(r.Sensor), Signature: trim(r.Signature), Class: trim(r.Class), Host: trim(r.Host)}
		if rule.Sensor+rule.Signature+rule.Class+rule.Host == "" {
			return nil, refusal.Errorf("give a signature, a class, a host or a sensor; the signature * matches every alert")
		}
		rule.Reliability = float64(*cmp.Or(r.Reliability, new(reliability(watch.DefaultReliability))))
		rules = append(rules, rule)
	}
	return rules, nil
}

type newRules struct {
	ID   int64 `path:"graph"`
	Body []apiNewRule
}

type watchKey struct {
	ID  int64  `path:"graph"`
	Key string `query:"key" required:"true" doc:"As the state lists it"`
}

type episodeGap struct {
	ID  int64  `path:"graph"`
	Gap string `query:"gap" required:"true" example:"30m"`
}

type sentAlerts struct {
	Raw
	ID     int64    `path:"graph"`
	Sensor string   `query:"sensor"`
	Year   string   `query:"year" doc:"For times that lack one"`
	Zone   string   `query:"zone" doc:"For times that lack one"`
	Column []string `query:"column,explode" doc:"Names a column that is not recognised, as in time=Event Time"`
}

func (p watchPages) routeAPI(api huma.API) {
	register(api, call{
		Route: "GET graphs/{graph}/watch", ID: "get-watch", Summary: "Get a watched graph's state, rules and proposals",
		Help: "Proposals are learned in the background, so they may come only with a later call.",
	}, p.getState)
	register(api, call{Route: "POST graphs/{graph}/watch/rules", ID: "add-watch-rules", Summary: "Add rules, all or none"}, p.addRules)
	register(api, call{Route: "DELETE graphs/{graph}/watch/rules", ID: "remove-watch-rule", Summary: "Remove a rule"}, p.removeRule)
	register(api, call{Route: "PUT graphs/{graph}/watch/gap", ID: "set-episode-gap", Summary: "Set how long an episode may go without a new node"}, p.setGap)
	register(api, call{Route: "POST graphs/{graph}/watch/accept", ID: "accept-proposal", Summary: "Accept a proposal as the graph's next version"}, p.accept)
	register(api, call{Route: "DELETE graphs/{graph}/alerts", ID: "clear-alerts", Summary: "Forget every alert, and keep the rules"}, p.clear)
	register(api, call{
		Route: "POST graphs/{graph}/alerts", ID: "send-alerts", Summary: "Send an alert log", Takes: files(echo.MIMETextPlain), Use: p.outsideBin,
		Help: "In a chunked body, each alert counts as soon as it arrives. The answer comes once all are stored.",
	}, p.receive)
}

// stateAfter acts on a graph's monitor, and answers with its state.
func (p watchPages) stateAfter(ctx context.Context, in chosenEpisode, act func(*monitor.Monitor) error) (*reply[apiWatch], error) {
	var now *view.Watch
	err := p.monitors.With(ctx, in.ID, func(m *monitor.Monitor) (err error) {
		if err = act(m); err == nil {
			now, err = m.Snapshot(ctx, in.Episode)
		}
		return err
	})
	switch {
	case err != nil:
		return nil, err
	case in.Episode != "" && !now.Chosen:
		return nil, refusal.Field("episode", "no episode that is kept has the ID %.100q", in.Episode)
	}
	return replyWith(apiWatchOf(now), nil)
}

func (p watchPages) getState(ctx context.Context, in *chosenEpisode) (*reply[apiWatch], error) {
	return p.stateAfter(ctx, *in, func(*monitor.Monitor) error { return nil })
}

func (p watchPages) addRules(ctx context.Context, in *newRules) (*reply[apiWatch], error) {
	rules, err := typedRules(in.Body...)
	if err != nil {
		return nil, err
	}
	return p.stateAfter(ctx, chosenEpisode{ID: in.ID}, func(m *monitor.Monitor) error { return m.AddRules(ctx, nil, rules...) })
}

func (p watchPages) removeRule(ctx context.Context, in *watchKey) (*reply[apiWatch], error) {
	return p.stateAfter(ctx, chosenEpisode{ID: in.ID}, func(m *monitor.Monitor) error { return m.RemoveRule(ctx, in.Key) })
}

func (p watchPages) setGap(ctx context.Context, in *episodeGap) (*reply[apiWatch], error) {
	return p.stateAfter(ctx, chosenEpisode{ID: in.ID}, func(m *monitor.Monitor) error { return m.SetEpisodeGap(ctx, nil, in.Gap) })
}

func (p watchPages) accept(ctx context.Context, in *watchKey) (*reply[apiWatch], error) {
	return p.stateAfter(ctx, chosenEpisode{ID: in.ID}, func(m *monitor.Monitor) error { return m.Accept(ctx, in.Key) })
}

func (p watchPages) clear(ctx context.Context, in *graphPath) (*reply[apiWatch], error) {
	return p.stateAfter(ctx, chosenEpisode{ID: in.ID}, func(m *monitor.Monitor) error { return m.Clear(ctx) })
}

func (p watchPages) receive(ctx context.Context, in *sentAlerts) (*reply[monitor.Receipt], error) {
	log := monitor.Log{Name: "the request", Content: in.request.Body, Sensor: in.Sensor, Year: in.Year, Zone: in.Zone, Columns: in.Column}
	var receipt monitor.Receipt
	err := p.monitors.With(ctx, in.ID, func(m *monitor.Monitor) (err error) {
		if in.request.ContentLength >= 0 {
			receipt, err = m.ReceiveLog(ctx, log)
		} else {
			receipt, err = m.ReceiveStream(ctx, log)
		}
		return err
	})
	if _, undated := errors.AsType[*alertlog.ClockError](err); undated {
		err = refusal.Errorf("%w, in the query's year and zone", err)
	}
	return replyWith(receipt, err)
}

func apiWatchOf(now *view.Watch) apiWatch {
	state := apiWatch{
		Version: now.Graph.Version, EpisodeGap: now.Settings.EpisodeGap.String(), Received: now.Received, Unmatched: now.Unmatched,
		Simulated: now.Simulated, Exact: now.Posterior.Exact, Margin: now.Posterior.Margin(), Episodes: now.Learned.Episodes,
		Rules:     make([]apiRule, len(now.Settings.Rules)),
		Nodes:     lists.Map(now.Graph.Model.Nodes, func(node bayes.ModelNode) apiWatchedNode { return apiWatchedNode{Name: node.Name} }),
		Proposals: lists.Map(now.Learned.Proposals, func(p watch.Proposal) apiProposal { return apiProposal{p.Key(), p} }),
	}
	describe := func(e watch.Episode) apiEpisode {
		names := lists.Map(e.Nodes, func(node int) string { return now.Graph.Model.Nodes[node].Name })
		return apiEpisode{e.ID, e.Start.UTC(), e.End.UTC(), e.Open, e.Sources, e.Hosts, e.Alerts, names}
	}
	if state.Recent = lists.Map(now.Listed, describe); now.Kept > 0 {
		state.Episode = new(describe(now.Shown))
	}
	for i, rule := range now.Settings.Rules {
		state.Rules[i] = apiRule{rule.Key(), rule, now.Dormant[i]}
	}
	for i, marginal := range now.Posterior.Marginals {
		state.Nodes[i].Probabilities = marginal
	}
	for _, reading := range now.Readings {
		state.Nodes[reading.Node].Alerts = reading.Alerts
	}
	if now.Fault != nil {
		state.Fault = now.Fault.Error()
	}
	return state
}

// reliability is a number, or a percentage in a string as the form and the table take it.
type reliability float64

func (reliability) Schema(huma.Registry) *huma.Schema {
	return &huma.Schema{OneOf: []*huma.Schema{{Type: huma.TypeNumber}, {Type: huma.TypeString}}}
}

func (r *reliability) UnmarshalJSON(text []byte) error {
	share, ok := table.Share(strings.Trim(string(text), `"`))
	if !ok {
		return fmt.Errorf(`the reliability %.40s is neither a number such as 0.8 nor a percentage such as "80%%"`, text)
	}
	*r = reliability(share)
	return nil
}
