package server

import (
	"context"
	"io"
	"mime/multipart"
	"net/http"
	"net/url"

	"github.com/a-h/templ"
	"github.com/danielgtaylor/huma/v2"
	"github.com/labstack/echo/v4"

	"credence/internal/experiment"
	"credence/internal/record"
	"credence/internal/report"
	"credence/internal/runs"
	"credence/web/templates"
)

type runTable struct {
	ID   string `path:"id"`
	File string `path:"file" doc:"The id of a table or export in the report, then .csv or .tex" example:"summary.csv"`
	Raw
}

// runFile is a kind of download. Only a table reads the file's name and the query.
type runFile func(ctx context.Context, run record.Run, name string, query url.Values) download

func (p runPages) routeDownloads(e *echo.Echo, api huma.API) {
	e.GET("/runs/:id/spec.json", with(p.runOf, sendRunFile(specFile)))
	e.GET("/runs/:id/results.json", with(p.runOf, sendRunFile(p.resultsFile)))
	e.GET("/runs/:id/bundle.zip", with(p.runOf, sendRunFile(p.bundleFile)))
	e.GET("/runs/:id/tables/:file", with(p.runOf, sendRunFile(p.tableFile)))

	offer := func(name string, file runFile, op call) {
		op.Route = "GET experiments/{id}/" + name
		register(api, op, func(ctx context.Context, in *runSelection) (*huma.StreamResponse, error) {
			run, err := p.runs.Get(ctx, in.ID)
			return streamed(file(ctx, run, name, in.request.URL.Query()), err)
		})
	}
	offer("spec.json", specFile, call{ID: "get-spec", Summary: "Get a run's spec, with every default", Gives: jsonOf[apiSpec](api)})
	offer("results.json", p.resultsFile, call{ID: "get-results", Summary: "Get a run's spec, columns and rows", Gives: files(echo.MIMEApplicationJSON)})
	offer("bundle.zip", p.bundleFile, call{ID: "get-bundle", Summary: "Get a finished run with its inputs, for another server", Gives: files(mimeZip)})
	offer(runs.TrialsTable+".csv", p.tableFile, call{ID: "download-trials", Summary: "Download a row for each result", Gives: files(mimeCSV)})
	register(api, call{
		Route: "GET experiments/{id}/tables/{file}", ID: "download-table", Summary: "Download a table of the report", Gives: files(mimeCSV, mimeTeX),
	}, func(ctx context.Context, in *runTable) (*huma.StreamResponse, error) {
		run, err := p.runs.Get(ctx, in.ID)
		return streamed(p.tableFile(ctx, run, in.File, in.request.URL.Query()), err)
	})
}

func sendRunFile(file runFile) func(echo.Context, record.Run) error {
	return func(c echo.Context, run record.Run) error {
		return file(c.Request().Context(), run, c.Param("file"), c.QueryParams()).send(c)
	}
}

func specFile(_ context.Context, run record.Run, _ string, _ url.Values) download {
	return download{run.PublicID + ".json", echo.MIMEApplicationJSON, func(w io.Writer) error {
		_, err := io.WriteString(w, experiment.Indent(run.Spec))
		return err
	}}
}

func (p runPages) resultsFile(ctx context.Context, run record.Run, _ string, _ url.Values) download {
	return download{run.PublicID + "-results.json", echo.MIMEApplicationJSON, func(w io.Writer) error { return p.runs.WriteResults(ctx, run, w) }}
}

func (p runPages) bundleFile(ctx context.Context, run record.Run, _ string, _ url.Values) download {
	return download{run.PublicID + ".credence.zip", mimeZip, func(w io.Writer) error { return p.runs.WriteBundle(ctx, run, w) }}
}

func (p runPages) tableFile(ctx context.Context, run record.Run, name string, query url.Values) download {
	return tableFile(ctx, run.PublicID, name, query, func(id string, write func(report.Export) error) error {
		return p.runs.Export(ctx, run, id, query, write)
	})
}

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
