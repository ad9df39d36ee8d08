package server

import (
	"context"

	"github.com/danielgtaylor/huma/v2"
	"github.com/labstack/echo/v4"

	"credence/internal/record"
	"credence/web/templates"
)

// comparisonTable is the input of a call for a table of a comparison.
type comparisonTable struct {
	File     string   `path:"file" doc:"differences, pivot or specs, and a format: differences.csv"`
	Runs     []string `query:"run,explode" required:"true" doc:"The ids of the runs, which become A, B and so on"`
	Baseline string   `query:"baseline" doc:"The letter of the run that the others are held against"`
	Metric   string   `query:"metric" doc:"A column of the results"`
	Raw
}

func (p runPages) routeCompare(e *echo.Echo, api huma.API) {
	e.GET("/"+templates.ComparePath, with(p.comparedRuns, p.showComparison))
	e.GET("/"+templates.ComparePath+"/tables/:file", with(p.comparedRuns, p.downloadComparison))
	register(api, call{
		Route: "GET comparison/tables/{file}", ID: "get-comparison-table", Summary: "Get a table of a comparison of runs",
		Help: "Any other selection in the address of the comparison's page applies too.", Gives: files(mimeCSV, mimeTeX),
	}, func(ctx context.Context, in *comparisonTable) (*huma.StreamResponse, error) {
		compared, err := p.runs.Compared(ctx, in.Runs)
		if err != nil {
			return nil, err
		}
		result, err := p.runs.Compare(ctx, compared, in.request.URL.Query())
		return streamed(tableFile(ctx, "comparison", in.File, in.request.URL.Query(), among(result.Export)), err)
	})
}

func (p runPages) comparedRuns(c echo.Context) ([]record.Run, error) {
	return p.runs.Compared(c.Request().Context(), c.QueryParams()["run"])
}

func (p runPages) showComparison(c echo.Context, compared []record.Run) error {
	result, err := p.runs.Compare(c.Request().Context(), compared, c.QueryParams())
	return render(c, templates.ComparePage(p.site(c), placeOf(c, templates.ComparePath), compared, result), err)
}

func (p runPages) downloadComparison(c echo.Context, compared []record.Run) error {
	result, err := p.runs.Compare(c.Request().Context(), compared, c.QueryParams())
	return sendTable(c, "comparison", result.Export, err)
}
