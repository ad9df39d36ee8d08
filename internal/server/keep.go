package server

import (
	"cmp"
	"context"
	"net/http"
	"time"

	"github.com/danielgtaylor/huma/v2"
	"github.com/labstack/echo/v4"

	"credence/internal/record"
	"credence/web/templates"
)

// keepPatience is how long a page waits for a training before it shows that run.
const keepPatience = 3 * time.Second

type keepCall struct {
	Raw
	ID       string `path:"id"`
	Keepsake string `path:"keepsake" doc:"The id of what the report offers to keep" example:"detector"`
	Name     string `query:"name" doc:"Its name in the library"`
}

func (p runPages) routeKeep(e *echo.Echo, api huma.API) {
	e.POST("/runs/:id/keep/:keepsake", with(p.runOf, p.keepFromPage))
	register(api, call{
		Route: "POST experiments/{id}/keep/{keepsake}", ID: "keep", Summary: "Keep a run's detector or graph in the library", Status: http.StatusCreated,
		Help: "A detector is trained by a run of its own, which goes on if the caller leaves. The answer comes when it has ended.",
	}, p.keep)
}

func (p runPages) keep(ctx context.Context, in *keepCall) (*reply[LibraryItem], error) {
	run, err := p.runs.Get(ctx, in.ID)
	if err != nil {
		return nil, err
	}
	item, making, err := p.runs.Keep(ctx, run, in.request.URL.Query(), in.Keepsake, in.Name)
	if making.ID != 0 {
		item, err = p.runs.Made(ctx, making)
	}
	return replyWith(libraryItemOf(item), err)
}

// keepFromPage leads to the kept graph or to the shelf, or else to the run that makes the item.
func (p runPages) keepFromPage(c echo.Context, run record.Run) error {
	item, making, err := p.runs.Keep(c.Request().Context(), run, c.QueryParams(), c.Param("keepsake"), c.FormValue("name"))
	if err != nil {
		return err
	}
	path := templates.GraphPath(item.ID)
	if making.ID != 0 {
		ctx, cancel := context.WithTimeout(c.Request().Context(), keepPatience)
		defer cancel()
		item, _ = p.runs.Made(ctx, making) // its page says what went wrong
		path = cmp.Or(item.Shelf, templates.RunPath(making.PublicID))
	}
	c.Response().Header().Set("HX-Redirect", p.base+path)
	return noContent(c, nil)
}
