package server

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/danielgtaylor/huma/v2"
	"github.com/labstack/echo/v4"

	"credence/internal/bayes/watch"
	"credence/internal/format/netfile"
	"credence/internal/format/signals"
	"credence/internal/library"
	"credence/internal/memo"
	"credence/internal/monitor"
	"credence/internal/record"
	"credence/internal/runs"
	"credence/internal/view"
	"credence/internal/workbench"
	"credence/web/templates"
)

const (
	// watchPause is the least time between two updates of a watched graph.
	watchPause = 30 * time.Millisecond
	detectKind = "detect"
)

// watchPages serves the page and the calls that keep a graph current from alerts.
type watchPages struct {
	shelfPages
	monitors *monitor.Monitors
	runs     *runs.Service
	// Viewers of one snapshot at one address share its HTML.
	frames *memo.Cache[watchFrame, frame]
}

type watchFrame struct {
	*view.Watch
	query   string
	canEdit bool
}

func (p watchPages) route(e *echo.Echo, api huma.API) {
	e.POST("/graphs/examples/campaign", p.startCampaign)
	e.GET("/graphs/:graph/watch", p.withMonitor(p.show))
	e.GET("/graphs/:graph/watch/live", p.withMonitor(p.showLive))
	for path, edit := range map[string]watchAction{"rules": addRule, "rules/table": uploadRules, "gap": setGap} {
		e.POST("/graphs/:graph/watch/"+path, p.withMonitor(thenShowRules(edit)), explainInForm)
	}
	e.POST("/graphs/:graph/watch/rules/remove", p.withMonitor(thenShowRules(removeRule)))
	e.POST("/graphs/:graph/watch/replay", p.withMonitor(replayLog), explainInForm)
	e.POST("/graphs/:graph/watch/decisions", p.withMonitor(p.replayDecisions), explainInForm)
	e.POST("/graphs/:graph/watch/stop", p.withMonitor(stopReplay))
	e.POST("/graphs/:graph/watch/clear", p.withMonitor(clearSignals))
	e.POST("/graphs/:graph/watch/accept", p.withMonitor(acceptProposal))
	p.routeAPI(api)
}

type watchAction func(echo.Context, *monitor.Monitor) error

func (p watchPages) withMonitor(handle watchAction) echo.HandlerFunc {
	return p.outsideBin(func(c echo.Context) error {
		return p.monitors.With(c.Request().Context(), rowID(c.Param("graph")), func(m *monitor.Monitor) error { return handle(c, m) })
	})
}

// outsideBin cuts a request off when its graph goes to the bin.
func (p watchPages) outsideBin(next echo.HandlerFunc) echo.HandlerFunc {
	return func(c echo.Context) error {
		id := rowID(c.Param("graph"))
		if c.Request().ContentLength < 0 {
			// Otherwise an error would not be answered until the stream had ended.
			c.Response().Header().Set(echo.HeaderConnection, "close")
		}
		return p.while(c, func(ctx context.Context) error {
			_, err := p.library.Item(ctx, record.GraphShelf, id)
			return err
		}, next)
	}
}

func (p watchPages) startCampaign(c echo.Context) error {
	id, err := p.monitors.StartCampaign(c.Request().Context())
	return p.redirect(c, templates.WatchPath(id), err)
}

func (p watchPages) show(c echo.Context, m *monitor.Monitor) error {
	const runsOffered = 100
	ctx, setup := c.Request().Context(), m.Setup()
	current, err := p.frame(ctx, m, c.QueryParams())
	if err != nil {
		return err
	}
	detections, _, err := p.runs.ListExperiments(ctx, record.RunFilter{Kind: detectKind, Status: record.Done}, 0, runsOffered)
	address := fmt.Sprintf("%s%sgraphs/%d/alerts", siteURL(ctx), apiPrefix[1:], setup.Graph.ID)
	return render(c, templates.WatchPage(p.site(c), setup, string(current.html), detections, address), err)
}

func (p watchPages) showLive(c echo.Context, m *monitor.Monitor) error {
	defer m.Attend()()
	return p.stream(c, watchPause, func(ctx context.Context) (frame, error) { return p.frame(ctx, m, c.QueryParams()) })
}

func (p watchPages) frame(ctx context.Context, m *monitor.Monitor, query url.Values) (frame, error) {
	snapshot, err := m.Snapshot(ctx, query.Get(templates.EpisodeKey))
	if err != nil {
		return frame{}, err
	}
	return p.frames.Get(ctx, watchFrame{snapshot, query.Encode(), templates.CanEdit(ctx)}, func(ctx context.Context) (frame, error) {
		place := templates.Place{Path: templates.WatchPath(snapshot.Graph.ID), Query: query}
		return frameOf(ctx, templates.WatchLive(place, snapshot), snapshot.Changed)
	})
}

func thenShowRules(edit watchAction) watchAction {
	return func(c echo.Context, m *monitor.Monitor) error {
		err := edit(c, m)
		return render(c, templates.WatchRules(m.Setup()), err)
	}
}

func addRule(c echo.Context, m *monitor.Monitor) error {
	share, err := workbench.ProbabilityOr("reliability", c.FormValue("reliability"), watch.DefaultReliability)
	if err != nil {
		return err
	}
	typed := apiNewRule{
		Node: c.FormValue("node"), Sensor: c.FormValue("sensor"), Signature: c.FormValue("signature"), Class: c.FormValue("class"), Host: c.FormValue("host"),
		Reliability: new(reliability(share)),
	}
	rules, err := typedRules(typed)
	if err != nil {
		return err
	}
	return addRules(c, m, rules)
}

func addRules(c echo.Context, m *monitor.Monitor, rules []watch.Rule) error {
	shown, err := baseOf[view.RulesForm](c)
	if err != nil {
		return err
	}
	return m.AddRules(c.Request().Context(), shown, rules...)
}

func uploadRules(c echo.Context, m *monitor.Monitor) error {
	return withPostedFiles(c.Request(), library.MaxInputBytes, func(files []netfile.File) error {
		rules, err := signals.ReadRules(files[0].Name, files[0].Content)
		if err != nil {
			return err
		}
		return addRules(c, m, rules)
	})
}

func removeRule(c echo.Context, m *monitor.Monitor) error {
	return m.RemoveRule(c.Request().Context(), c.FormValue("rule"))
}

func setGap(c echo.Context, m *monitor.Monitor) error {
	shown, err := baseOf[view.GapForm](c)
	if err != nil {
		return err
	}
	return m.SetEpisodeGap(c.Request().Context(), shown, c.FormValue("gap"))
}

// startReplay answers with no text, which clears the form's last problem.
func startReplay(c echo.Context, m *monitor.Monitor, recording monitor.Recording) error {
	speed, err := workbench.NumberOr("speed", c.FormValue("speed"), monitor.AtOnce)
	if err != nil {
		recording.Discard()
		return err
	}
	if err := m.Replay(recording, speed); err != nil {
		return err
	}
	return c.String(http.StatusOK, "")
}

func replayLog(c echo.Context, m *monitor.Monitor) error {
	return withPostedFiles(c.Request(), library.MaxInputBytes, func(files []netfile.File) error {
		recording, err := m.Record(c.Request().Context(), monitor.Log{
			Name: files[0].Name, Content: files[0].Content,
			Sensor: c.FormValue("sensor"), Year: c.FormValue("year"), Zone: c.FormValue("zone"), Columns: strings.Split(c.FormValue("columns"), ","),
		})
		if err != nil {
			return err
		}
		return startReplay(c, m, recording)
	})
}

func (p watchPages) replayDecisions(c echo.Context, m *monitor.Monitor) error {
	ctx := c.Request().Context()
	run, err := p.runs.Get(ctx, c.FormValue("run"))
	if err != nil {
		return err
	}
	detector, windows, err := p.runs.Decisions(ctx, run)
	if err != nil {
		return err
	}
	recording, err := m.RecordDecisions(run, detector, windows)
	if err != nil {
		return err
	}
	return startReplay(c, m, recording)
}

func stopReplay(c echo.Context, m *monitor.Monitor) error {
	m.StopReplay()
	return noContent(c, nil)
}

func clearSignals(c echo.Context, m *monitor.Monitor) error {
	return noContent(c, m.Clear(c.Request().Context()))
}

func acceptProposal(c echo.Context, m *monitor.Monitor) error {
	return noContent(c, m.Accept(c.Request().Context(), c.FormValue("proposal")))
}
