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
	runs  *runs.Service
	feeds *memo.Cache[audience, *feed]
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
	p.routeKeep(e, api)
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
	page, err := p.runs.Page(c.Request().Context(), run, c.QueryParams())
	if err != nil {
		return err
	}
	return render(c, http.StatusOK, templates.RunPage(p.site(c), templates.RunView{RunReport: page, Place: placeOf(c, templates.RunPath(run.PublicID))}))
}

func (p runPages) follow(c echo.Context, run record.Run) error {
	place := placeOf(c, templates.RunPath(run.PublicID))
	return p.streamShared(c, func(ctx context.Context) (frame, error) {
		now, changed, err := p.runs.Watch(ctx, run)
		if err != nil {
			return frame{}, err
		}
		page, err := p.runs.Page(ctx, now, place.Query)
		if err != nil {
			return frame{}, err
		}
		html, err := templ.ToGoHTML(ctx, templates.RunBody(templates.RunView{RunReport: page, Place: place}))
		return frame{html: []byte(html), changed: changed}, err
	})
}
