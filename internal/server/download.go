package server

import (
	"mime"
	"net/http"
	"strings"

	"github.com/labstack/echo/v4"

	"credence/internal/experiment"
	"credence/internal/record"
	"credence/internal/refusal"
	"credence/internal/report"
	"credence/internal/tabular"
	"credence/web/templates"
)

func attach(c echo.Context, name string) {
	c.Response().Header().Set(echo.HeaderContentDisposition, mime.FormatMediaType("attachment", map[string]string{"filename": name}))
}

func sendCSV(c echo.Context, table tabular.Stream) error {
	c.Response().Header().Set(echo.HeaderContentType, "text/csv; charset=utf-8")
	return table.WriteCSV(c.Request().Context(), c.Response())
}

func (s *server) downloadSpec(c echo.Context, run record.Run) error {
	attach(c, run.PublicID+".json")
	return c.JSONBlob(http.StatusOK, []byte(experiment.Indent(run.Spec)))
}

func (s *server) downloadTable(c echo.Context, run record.Run) error {
	ctx, place := c.Request().Context(), templates.Place{Path: templates.RunPath(run.PublicID), Query: c.QueryParams()}
	return sendTable(c, run.PublicID, place, func(id string) (report.Export, error) {
		if id == trialsTableID { // which needs no report
			results, err := s.runResults(ctx, run)
			return trialsTable(run, results).Export(), err
		}
		view, err := s.runView(ctx, run, place.Query)
		if err != nil {
			return report.Export{}, err
		}
		return view.Report.Export(id)
	})
}

// sendTable sends the table that the route's file names, filtered and sorted as
// it is on its page. The download's name starts with prefix.
func sendTable(c echo.Context, prefix string, place templates.Place, find func(id string) (report.Export, error)) error {
	id, format, _ := strings.Cut(c.Param("file"), ".")
	if format != "csv" && format != "tex" {
		return refusal.ErrNotFound
	}
	table, err := find(id)
	if err != nil {
		return err
	}
	table.Stream = table.Select(report.SelectionOf(place.Query, id, table.Columns))
	attach(c, prefix+"-"+c.Param("file"))
	if format == "csv" {
		return sendCSV(c, table.Stream)
	}
	c.Response().Header().Set(echo.HeaderContentType, "application/x-tex; charset=utf-8")
	return table.WriteLaTeX(c.Request().Context(), c.Response())
}
