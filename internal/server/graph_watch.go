package server

import (
	"context"
	"fmt"
	"net/http"
	"time"

	"github.com/a-h/templ"
	"github.com/labstack/echo/v4"

	"credence/internal/memo"
	"credence/internal/monitor"
	"credence/internal/record"
	"credence/internal/view"
	"credence/web/templates"
)

const (
	// watchPause is the least time between two updates of a watched graph.
	watchPause = 30 * time.Millisecond
	detectKind = "detect"
)

// watchPages serves the page that keeps a graph current from alerts.
type watchPages struct {
	*server
	// Viewers of one snapshot share its HTML.
	frames *memo.Cache[string, string]
}

func (s *server) routeWatch(e *echo.Echo) {
	p := watchPages{s, memo.New[string, string](16)}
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
	p.routeAPI()
}

type watchAction func(echo.Context, *monitor.Monitor) error

func (p watchPages) withMonitor(handle watchAction) echo.HandlerFunc {
	return p.withGraph(func(c echo.Context, graph view.Graph) error {
		m, err := p.monitors.Of(c.Request().Context(), graph.ID)
		if err != nil {
			return err
		}
		outsideBin := func(ctx context.Context) error {
			_, err := p.Library.Item(ctx, record.GraphShelf, graph.ID)
			return err
		}
		return p.while(c, outsideBin, func(c echo.Context) error { return handle(c, m) })
	})
}

func (p watchPages) startCampaign(c echo.Context) error {
	id, err := p.monitors.StartCampaign(c.Request().Context())
	if err != nil {
		return err
	}
	return p.redirect(c, templates.WatchPath(id))
}

func (p watchPages) show(c echo.Context, m *monitor.Monitor) error {
	const runsOffered = 100
	ctx, setup := c.Request().Context(), m.Setup()
	current, err := p.frame(ctx, m, c.QueryParam(templates.EpisodeKey))
	if err != nil {
		return err
	}
	runs, err := p.DB.FinishedExperiments(ctx, detectKind, runsOffered)
	if err != nil {
		return err
	}
	address := fmt.Sprintf("%s://%s%s%sgraphs/%d/alerts", c.Scheme(), c.Request().Host, p.base, apiPrefix[1:], setup.Graph.ID)
	return render(c, http.StatusOK, templates.WatchPage(p.site(c), templates.WatchView{Setup: setup, Live: string(current.html), Detections: runs, AlertsURL: address}))
}

func (p watchPages) showLive(c echo.Context, m *monitor.Monitor) error {
	episode := c.QueryParam(templates.EpisodeKey)
	return p.stream(c, watchPause, func(ctx context.Context) (frame, error) { return p.frame(ctx, m, episode) })
}

func (p watchPages) frame(ctx context.Context, m *monitor.Monitor, episode string) (frame, error) {
	snapshot, err := m.Snapshot(ctx, episode)
	if err != nil {
		return frame{}, err
	}
	key := fmt.Sprint(templates.CanEdit(ctx), " ", snapshot.Graph.ID, " ", snapshot.Revision, " ", episode)
	html, err := p.frames.Get(ctx, key, func(ctx context.Context) (string, error) {
		html, err := templ.ToGoHTML(ctx, templates.WatchLive(snapshot))
		return string(html), err
	})
	return frame{html: []byte(html), changed: snapshot.Changed}, err
}
