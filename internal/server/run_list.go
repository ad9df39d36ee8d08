package server

import (
	"context"
	"errors"
	"net/http"
	"net/url"
	"strconv"

	"github.com/labstack/echo/v4"

	"credence/internal/record"
	"credence/internal/refusal"
	"credence/web/templates"
)

const rowsPerPage = 50

func (s *server) routeRunList(e *echo.Echo) {
	e.GET("/runs", s.listRuns)
	e.POST("/runs/tag", s.tagSelected)
	e.POST("/runs/delete", s.deleteSelected)
	e.POST("/runs/restore", s.restoreSelected)
	e.POST("/runs/:id/labels", s.withRun(s.labelRun), explainInForm)
}

func paging(c echo.Context) templates.Paging {
	number, _ := strconv.ParseInt(c.QueryParam("page"), 10, 24)
	return templates.Paging{Page: max(int(number), 1), Size: rowsPerPage}
}

func (s *server) listRuns(c echo.Context) (err error) {
	ctx, query := c.Request().Context(), c.QueryParams()
	list := templates.RunList{Paging: paging(c), Deleted: query["deleted"]}
	list.Place = templates.Place{Path: "runs", Query: query}.With("deleted", "")
	list.Filter = record.RunFilter{
		Search: query.Get("q"), Kind: query.Get("kind"), Status: record.Status(query.Get("status")),
		Owner: query.Get("owner"), Tag: query.Get("tag"), Sort: query.Get("sort"),
	}
	if list.Runs, list.Total, err = s.DB.ListExperiments(ctx, list.Filter, list.Offset(), list.Size); err != nil {
		return err
	}
	if list.Owners, list.Tags, err = s.DB.OwnersAndTags(ctx); err != nil {
		return err
	}
	return render(c, http.StatusOK, templates.Runs(s.site(c), list))
}

func selectedIDs(c echo.Context) ([]string, error) {
	form, err := c.FormParams()
	if err != nil || len(form["run"]) == 0 || len(form["run"]) > rowsPerPage {
		return nil, refusal.Errorf("Select from 1 to %d runs.", rowsPerPage)
	}
	return form["run"], nil
}

func selectedRuns(c echo.Context, find func(context.Context, string) (record.Run, error)) ([]record.Run, error) {
	ids, err := selectedIDs(c)
	runs := make([]record.Run, len(ids))
	for i := 0; i < len(ids) && err == nil; i++ {
		runs[i], err = find(c.Request().Context(), ids[i])
	}
	return runs, err
}

// listSentFrom returns the view of the list that a form was sent from.
func listSentFrom(c echo.Context) templates.Place {
	query, _ := url.ParseQuery(c.FormValue("list"))
	return templates.Place{Path: "runs", Query: query}
}

func (s *server) tagSelected(c echo.Context) error {
	runs, err := selectedRuns(c, s.runOutsideBin)
	if err != nil {
		return err
	}
	if err := s.DB.AddTags(c.Request().Context(), runs, c.FormValue("tags")); err != nil {
		return err
	}
	return s.leadTo(c, listSentFrom(c).URL())
}

// binRun cancels a run if it has not ended, and moves it to the bin.
func (s *server) binRun(ctx context.Context, run record.Run) error {
	if err := s.Runner.Cancel(ctx, run); err != nil {
		return err
	}
	return s.DB.BinExperiment(ctx, run.ID)
}

func (s *server) deleteSelected(c echo.Context) error {
	runs, err := selectedRuns(c, s.DB.Experiment)
	if err != nil {
		return err
	}
	list := listSentFrom(c)
	for _, run := range runs {
		if err := s.binRun(c.Request().Context(), run); err != nil {
			return err
		}
		list.Query.Add("deleted", run.PublicID)
	}
	return s.leadTo(c, list.URL())
}

func (s *server) restoreSelected(c echo.Context) error {
	ids, err := selectedIDs(c)
	for _, id := range ids {
		err = errors.Join(err, s.DB.RestoreExperiment(c.Request().Context(), id))
	}
	if err != nil {
		return err
	}
	return s.leadTo(c, listSentFrom(c).URL())
}

func (s *server) labelRun(c echo.Context, run record.Run) error {
	edit, err := editOf(c, record.Labels{Name: c.FormValue("name"), Remarks: c.FormValue("notes"), Tags: []string{c.FormValue("tags")}}.Tidied())
	if err != nil {
		return err
	}
	if err := s.DB.LabelExperiment(c.Request().Context(), run.ID, edit.Merge); err != nil {
		return err
	}
	c.Response().Header().Set("HX-Refresh", "true")
	return c.NoContent(http.StatusNoContent)
}
