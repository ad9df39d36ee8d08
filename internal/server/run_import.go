package server

import (
	"context"
	"mime/multipart"
	"net/http"
	"net/url"

	"github.com/a-h/templ"
	"github.com/danielgtaylor/huma/v2"
	"github.com/labstack/echo/v4"

	"credence/internal/record"
	"credence/web/templates"
)

func (p runPages) routeImport(e *echo.Echo, api huma.API) {
	e.GET("/import", func(c echo.Context) error { return render(c, templates.ImportPage(p.site(c), ""), nil) })
	e.POST("/import", p.importBundle)
	register(api, call{Route: "POST bundles", ID: "import-bundle", Summary: "Import a run's bundle", Status: http.StatusCreated, Takes: files(mimeZip)},
		func(ctx context.Context, in *Raw) (*reply[apiRun], error) {
			run, err := p.runs.Import(ctx, in.request.Body, in.request.ContentLength)
			return replyWith(apiRunOf(ctx, run), err)
		})
}

func (p runPages) importBundle(c echo.Context) error {
	var run record.Run
	err := eachFile(c, func(file *multipart.Part, _ url.Values) (err error) {
		run, err = p.runs.Import(c.Request().Context(), file, c.Request().ContentLength)
		return err
	})
	if err != nil {
		return renderOutcome(c, err, func(problem string) templ.Component { return templates.ImportPage(p.site(c), problem) })
	}
	return p.redirect(c, templates.RunPath(run.PublicID), nil)
}
