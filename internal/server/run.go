package server

import (
	"context"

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
	e.GET("/runs/:id", with(p.runOf, p.show))
	e.GET("/runs/:id/live", with(p.runOf, p.follow))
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

func (p runPages) runOf(c echo.Context) (record.Run, error) {
	return p.runs.Get(c.Request().Context(), c.Param("id"))
}

func (p runPages) again(c echo.Context) error {
	run, err := p.runs.Rerun(c.Request().Context(), c.Param("id"))
	return p.redirect(c, templates.RunPath(run.PublicID), err)
}

// steer applies an action, such as pausing, to a run and shows its page again, with the same selections.
func (p runPages) steer(action runs.Action) echo.HandlerFunc {
	return func(c echo.Context) error {
		run, err := p.runs.Steer(c.Request().Context(), c.Param("id"), action)
		return p.redirect(c, placeOf(c, templates.RunPath(run.PublicID)).URL(), err)
	}
}

func (p runPages) show(c echo.Context, run record.Run) error {
	page, err := p.runs.Page(c.Request().Context(), run, c.QueryParams())
	return render(c, templates.RunPage(p.site(c), templates.RunView{RunReport: page, Place: placeOf(c, templates.RunPath(run.PublicID))}), err)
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
		return frameOf(ctx, templates.RunBody(templates.RunView{RunReport: page, Place: place}), changed)
	})
}
