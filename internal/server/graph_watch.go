package server

import (
	"context"
	"fmt"
	"time"

	"github.com/danielgtaylor/huma/v2"
	"github.com/labstack/echo/v4"

	"credence/internal/memo"
	"credence/internal/monitor"
	"credence/internal/record"
	"credence/internal/runs"
	"credence/internal/view"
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
	// Viewers of one snapshot share its HTML.
	frames *memo.Cache[watchFrame, frame]
}

type watchFrame struct {
	*view.Watch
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
	current, err := p.frame(ctx, m, c.QueryParam(templates.EpisodeKey))
	if err != nil {
		return err
	}
	detections, _, err := p.runs.List(ctx, record.RunFilter{Kind: detectKind, Status: record.Done}, 0, runsOffered)
	address := fmt.Sprintf("%s%sgraphs/%d/alerts", siteURL(ctx), apiPrefix[1:], setup.Graph.ID)
	return render(c, templates.WatchPage(p.site(c), setup, string(current.html), detections, address), err)
}

func (p watchPages) showLive(c echo.Context, m *monitor.Monitor) error {
	defer m.Attend()()
	episode := c.QueryParam(templates.EpisodeKey)
	return p.stream(c, watchPause, func(ctx context.Context) (frame, error) { return p.frame(ctx, m, episode) })
}

func (p watchPages) frame(ctx context.Context, m *monitor.Monitor, episode string) (frame, error) {
	snapshot, err := m.Snapshot(ctx, episode)
	if err != nil {
		return frame{}, err
	}
	return p.frames.Get(ctx, watchFrame{snapshot, templates.CanEdit(ctx)}, func(ctx context.Context) (frame, error) {
		return frameOf(ctx, templates.WatchLive(snapshot), snapshot.Changed)
	})
}
