package server

import (
	"context"
	"net/http"

	"github.com/a-h/templ"
	"github.com/danielgtaylor/huma/v2"
	"github.com/labstack/echo/v4"

	"credence/internal/memo"
	"credence/internal/record"
	"credence/internal/runs"
	"credence/web/templates"
)

// runPages serves the pages and the calls about runs.
type runPages struct {
	common
	runs *runs.Service
	// Viewers of one state of a page share its HTML, and the frames of its websocket.
	bodies *memo.Cache[pageState, string]
	feeds  *memo.Cache[audience, *feed]
}

type pageState struct {
	runs.State
	address string
}

func newRunPages(shared common, service *runs.Service) runPages {
	return runPages{shared, service, memo.New[pageState, string](64), memo.New[audience, *feed](64)}
}

func (p runPages) route(e *echo.Echo, api huma.API) {
	e.GET("/", p.home)
	e.POST("/presets/:preset", p.runPreset)
	e.GET("/runs/:id", p.withRun(p.show))
	e.GET("/runs/:id/live", p.withRun(p.follow))
	e.POST("/runs/:id/again", p.again)
	for _, action := range runs.Actions {
		e.POST("/runs/:id/"+action.Name, p.steer(action))
	}
	p.routeAPI(api)
	p.routeList(e, api)
	p.routeDownloads(e, api)
	p.routeImport(e, api)
	p.routeCompare(e, api)
	p.routeShare(e, api)
	p.routeShared(e)
}

func (p runPages) withRun(handle func(echo.Context, record.Run) error) echo.HandlerFunc {
	return func(c echo.Context) error {
		run, err := p.runs.Get(c.Request().Context(), c.Param("id"))
		if err != nil {
			return err
		}
		return handle(c, run)
	}
}

func (p runPages) again(c echo.Context) error {
	run, err := p.runs.Rerun(c.Request().Context(), c.Param("id"))
	if err != nil {
		return err
	}
	return p.redirect(c, templates.RunPath(run.PublicID))
}

// steer applies an action, such as pausing, to a run and shows its page again, with the same selections.
func (p runPages) steer(action runs.Action) echo.HandlerFunc {
	return func(c echo.Context) error {
		run, err := p.runs.Steer(c.Request().Context(), c.Param("id"), action)
		if err != nil {
			return err
		}
		return p.redirect(c, placeOf(c, templates.RunPath(run.PublicID)).URL())
	}
}

func (p runPages) show(c echo.Context, run record.Run) error {
	body, err := p.body(c.Request().Context(), run, placeOf(c, templates.RunPath(run.PublicID)))
	if err != nil {
		return err
	}
	return render(c, http.StatusOK, templates.RunPage(p.site(c), run, body))
}

func (p runPages) follow(c echo.Context, run record.Run) error {
	place := placeOf(c, templates.RunPath(run.PublicID))
	return p.streamShared(c, func(ctx context.Context) (frame, error) {
		now, changed, err := p.runs.Watch(ctx, run)
		if err != nil {
			return frame{}, err
		}
		html, err := p.body(ctx, now, place)
		return frame{html: []byte(html), changed: changed}, err
	})
}

func (p runPages) body(ctx context.Context, run record.Run, place templates.Place) (string, error) {
	state, err := p.runs.State(ctx, run)
	if err != nil {
		return "", err
	}
	return p.bodies.Get(ctx, pageState{state, place.URL()}, func(ctx context.Context) (string, error) {
		page, err := p.runs.Page(ctx, run, place.Query)
		if err != nil {
			return "", err
		}
		html, err := templ.ToGoHTML(ctx, templates.RunBody(templates.RunView{RunReport: page, Place: place}))
		return string(html), err
	})
}
