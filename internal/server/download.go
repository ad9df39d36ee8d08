package server

import (
	"mime"
	"net/http"
	"strings"

	"github.com/labstack/echo/v4"

	"credence/internal/db"
	"credence/internal/pipelines/experiment"
	"credence/internal/tabular"
	"credence/web/templates"
)

func attach(c echo.Context, name string) {
	c.Response().Header().Set(echo.HeaderContentDisposition, mime.FormatMediaType("attachment", map[string]string{"filename": name}))
}

func sendCSV(c echo.Context, table tabular.Table) error {
	c.Response().Header().Set(echo.HeaderContentType, "text/csv; charset=utf-8")
	return table.WriteCSV(c.Response())
}

func (s *server) downloadSpec(c echo.Context, run db.Experiment) error {
	attach(c, run.PublicID+".json")
	return c.JSONBlob(http.StatusOK, []byte(experiment.Indent(run.Spec)))
}

// downloadTable sends a table of a run's page, filtered and sorted as it is there.
func (s *server) downloadTable(c echo.Context, run db.Experiment) error {
	id, format, _ := strings.Cut(c.Param("file"), ".")
	if format != "csv" && format != "tex" {
		return echo.ErrNotFound
	}
	view, err := s.runView(c.Request().Context(), run, c.QueryParams())
	if err != nil {
		return err
	}
	table := view.Trials
	if id != trialsTableID {
		if table, err = view.Report.Table(id); err != nil {
			return err
		}
	}
	arranged := templates.Arrange(view.Place, table)
	attach(c, run.PublicID+"-"+c.Param("file"))
	if format == "csv" {
		return sendCSV(c, arranged)
	}
	c.Response().Header().Set(echo.HeaderContentType, "application/x-tex; charset=utf-8")
	return arranged.WriteLaTeX(c.Response(), table.Title)
}
