package server

import (
	"context"
	"fmt"
	"net/http"
	"slices"

	"github.com/labstack/echo/v4"

	"credence/internal/compare"
	"credence/internal/pipelines"
	"credence/internal/record"
	"credence/internal/refusal"
	"credence/web/templates"
)

func (s *server) routeCompare(e *echo.Echo) {
	e.GET("/"+templates.ComparePath, s.withComparison(s.showComparison))
	download := s.withComparison(s.downloadComparison)
	e.GET("/"+templates.ComparePath+"/tables/:file", download)
	rawOperation(s, call{
		Route: "GET comparison/tables/{file}", ID: "get-comparison-table", Summary: "Get a table of a comparison of runs",
		Help: "Any other selection in the address of the comparison's page applies too.", Gives: files("text/csv", "application/x-tex"),
	}, func(c echo.Context, _ *comparisonTable) error { return download(c) })
}

// comparisonTable is the input of a call for a table of a comparison.
type comparisonTable struct {
	File     string   `path:"file" doc:"differences, pivot or specs, and a format: differences.csv"`
	Runs     []string `query:"run,explode" required:"true" doc:"The ids of the runs, which become A, B and so on"`
	Baseline string   `query:"baseline" doc:"The letter of the run that the others are held against"`
	Metric   string   `query:"metric" doc:"A column of the results"`
}

func (s *server) withComparison(handle func(echo.Context, []record.Run) error) echo.HandlerFunc {
	return func(c echo.Context) error {
		runs, err := s.comparedRuns(c.Request().Context(), c.QueryParams()["run"])
		if err != nil {
			return err
		}
		return handle(c, runs)
	}
}

func (s *server) showComparison(c echo.Context, runs []record.Run) error {
	view, err := s.compareView(c.Request().Context(), runs, placeOf(c, templates.ComparePath))
	if err != nil {
		return err
	}
	return render(c, http.StatusOK, templates.ComparePage(s.site(c), view))
}

func (s *server) downloadComparison(c echo.Context, runs []record.Run) error {
	view, err := s.compareView(c.Request().Context(), runs, placeOf(c, templates.ComparePath))
	if err != nil {
		return err
	}
	return sendTable(c, "comparison", view.Place, view.Report.Export)
}

// comparedRuns finds the runs of a comparison, each once, in the order given.
func (s *server) comparedRuns(ctx context.Context, ids []string) (runs []record.Run, err error) {
	if count := len(slices.Compact(slices.Sorted(slices.Values(ids)))); count < 2 || count > compare.MaxRuns {
		return nil, refusal.Errorf("Choose 2 to %d different runs to compare, not %d.", compare.MaxRuns, count)
	}
	for _, id := range ids {
		if slices.ContainsFunc(runs, func(run record.Run) bool { return run.PublicID == id }) {
			continue
		}
		run, err := s.runOutsideBin(ctx, id)
		if err != nil {
			return nil, err
		}
		runs = append(runs, run)
	}
	return runs, nil
}

func (s *server) compareView(ctx context.Context, runs []record.Run, place templates.Place) (templates.CompareView, error) {
	compared := make([]compare.Run, len(runs))
	for i, run := range runs {
		kind, known := pipelines.Find(run.Kind)
		if !known {
			return templates.CompareView{}, refusal.Errorf("%s is of the kind %s, which this version lacks.", run.Name, run.Kind)
		}
		results, err := s.runResults(ctx, run)
		if err != nil {
			return templates.CompareView{}, err
		}
		compared[i] = compare.Run{
			Name: run.Name, Kind: kind, Version: fmt.Sprintf("Credence %s, kind version %d", run.ProductVersion, run.KindVersion), Spec: run.Spec,
			Simulated: run.Simulated, Total: run.Total, Done: run.Done, Failed: run.Failed, Results: results,
		}
	}
	result, err := compare.Compare(ctx, compared, place.Query)
	return templates.CompareView{Runs: runs, Place: place, Report: result.Page, Warnings: result.Warnings}, err
}
