package server

import (
	"errors"
	"net/http"
	"time"

	"github.com/labstack/echo/v4"

	"credence/internal/bayes/watch"
	"credence/internal/format/alertlog"
	"credence/internal/monitor"
	"credence/internal/refusal"
	"credence/web/templates"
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

func (r apiNewRule) rule() watch.Rule {
	rule := watch.Rule{Node: r.Node, Sensor: r.Sensor, Signature: r.Signature, Class: r.Class, Host: r.Host, Reliability: watch.DefaultReliability}
	if r.Reliability != nil {
		rule.Reliability = float64(*r.Reliability)
	}
	return rule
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

type alertOrigin struct {
	ID     int64    `path:"graph"`
	Sensor string   `query:"sensor"`
	Year   string   `query:"year" doc:"For times that lack one"`
	Zone   string   `query:"zone" doc:"For times that lack one"`
	Column []string `query:"column,explode" doc:"Names a column that is not recognised, as in time=Event Time"`
}

func (p watchPages) routeAPI() {
	watchOperation(p, call{
		Route: "GET graphs/{graph}/watch", ID: "get-watch", Summary: "Get a watched graph's state, rules and proposals",
		Help: "Proposals are learned in the background, so they may come only with a later call.",
	}, func(c echo.Context, m *monitor.Monitor, in *chosenEpisode) error {
		now, err := m.Snapshot(c.Request().Context(), in.Episode)
		if err == nil && in.Episode != "" && !now.Chosen {
			return refusal.Errorf("episode: no episode that is kept has the ID %.100q", in.Episode)
		}
		return err
	})
	watchOperation(p, call{Route: "POST graphs/{graph}/watch/rules", ID: "add-watch-rules", Summary: "Add rules, all or none"},
		func(c echo.Context, m *monitor.Monitor, in *newRules) error {
			return addTypedRules(c, m, each(in.Body, apiNewRule.rule)...)
		})
	watchOperation(p, call{Route: "DELETE graphs/{graph}/watch/rules", ID: "remove-watch-rule", Summary: "Remove a rule"},
		func(c echo.Context, m *monitor.Monitor, in *watchKey) error {
			return m.RemoveRule(c.Request().Context(), in.Key)
		})
	watchOperation(p, call{Route: "PUT graphs/{graph}/watch/gap", ID: "set-episode-gap", Summary: "Set how long an episode may go without a new node"},
		func(c echo.Context, m *monitor.Monitor, _ *episodeGap) error { return setGap(c, m) })
	watchOperation(p, call{Route: "POST graphs/{graph}/watch/accept", ID: "accept-proposal", Summary: "Accept a proposal as the graph's next version"},
		func(c echo.Context, m *monitor.Monitor, in *watchKey) error {
			return m.Accept(c.Request().Context(), in.Key)
		})
	watchOperation(p, call{Route: "DELETE graphs/{graph}/alerts", ID: "clear-alerts", Summary: "Forget every alert, and keep the rules"},
		func(c echo.Context, m *monitor.Monitor, _ *graphPath) error {
			return m.Clear(c.Request().Context())
		})
	rawOperation(p.server, call{
		Route: "POST graphs/{graph}/alerts", ID: "send-alerts", Summary: "Send an alert log",
		Help:  "In a chunked body, each alert counts as soon as it arrives.",
		Takes: files(echo.MIMETextPlain), Gives: jsonOf[monitor.Receipt](p.server.api),
	}, asOnPage[alertOrigin](p.withMonitor(receiveAlerts)))
}

// watchOperation adds a call that acts on a monitor, and answers with its state.
func watchOperation[In any](p watchPages, op call, act func(echo.Context, *monitor.Monitor, *In) error) {
	operation(p.server, op, func(c echo.Context, in *In) (state apiWatch, err error) {
		err = p.withMonitor(func(c echo.Context, m *monitor.Monitor) error {
			if err := act(c, m, in); err != nil {
				return err
			}
			snapshot, err := m.Snapshot(c.Request().Context(), c.QueryParam(templates.EpisodeKey))
			if err == nil {
				state = apiWatchOf(snapshot)
			}
			return err
		})(c)
		return state, err
	})
}

func apiWatchOf(now *monitor.Snapshot) apiWatch {
	state := apiWatch{
		Version: now.Graph.Version, EpisodeGap: now.Settings.EpisodeGap.String(), Received: now.Received, Unmatched: now.Unmatched,
		Simulated: now.Simulated, Exact: now.Posterior.Exact, Episodes: now.Learned.Episodes,
		Rules: make([]apiRule, len(now.Settings.Rules)), Nodes: make([]apiWatchedNode, len(now.Graph.Model.Nodes)),
		Proposals: each(now.Learned.Proposals, func(p watch.Proposal) apiProposal { return apiProposal{monitor.ProposalKey(p), p} }),
	}
	describe := func(e watch.Episode) apiEpisode {
		names := each(e.Nodes, func(node int) string { return now.Graph.Model.Nodes[node].Name })
		return apiEpisode{e.ID, e.Start.UTC(), e.End.UTC(), e.Open, e.Sources, e.Hosts, e.Alerts, names}
	}
	if state.Recent = each(now.Listed, describe); now.Kept > 0 {
		state.Episode = new(describe(now.Shown))
	}
	for i, rule := range now.Settings.Rules {
		state.Rules[i] = apiRule{monitor.RuleKey(rule), rule, now.Dormant[i]}
	}
	for i, node := range now.Graph.Model.Nodes {
		state.Nodes[i].Name = node.Name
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

func receiveAlerts(c echo.Context, m *monitor.Monitor) error {
	request := c.Request()
	sensor, clock, err := logOrigin(c.QueryParam)
	if err != nil {
		return err
	}
	options := alertlog.Options{Clock: clock}
	if options.Columns, err = alertlog.ParseColumns(c.QueryParams()["column"]); err != nil {
		return refusal.Errorf("column: %w", err)
	}
	var receipt monitor.Receipt
	if request.ContentLength >= 0 {
		receipt, err = m.ReceiveLog(request.Context(), request.Body, sensor, options)
	} else {
		// Otherwise an error would not be answered until the stream had ended.
		c.Response().Header().Set(echo.HeaderConnection, "close")
		receipt, err = m.ReceiveStream(request.Context(), request.Body, sensor, options)
	}
	if _, undated := errors.AsType[*alertlog.ClockError](err); undated {
		return refusal.Errorf("%w, in the query's year and zone", err)
	}
	if err != nil {
		return err
	}
	return c.JSON(http.StatusOK, receipt)
}
