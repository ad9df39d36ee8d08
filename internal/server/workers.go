package server

import (
	"context"
	"net/http"
	"net/url"

	"github.com/labstack/echo/v4"

	"credence/internal/person"
	"credence/internal/record"
	"credence/web/templates"
)

func (s *server) listWorkers(c echo.Context) error {
	runs, err := s.unfinishedRuns(c.Request().Context())
	if err != nil {
		return err
	}
	view := templates.WorkersView{Workers: s.Runner.Workers(), Runs: runs, Listening: s.Runner.Listener != nil}
	if userOf(c).Role == person.Admin {
		view.Ticket = s.Runner.Ticket((&url.URL{Host: c.Request().Host}).Hostname())
	}
	return render(c, http.StatusOK, templates.Workers(s.site(c), view))
}

// unfinishedRuns returns the runs that workers may be busy with, by their IDs.
func (s *server) unfinishedRuns(ctx context.Context) (map[int64]record.Run, error) {
	unfinished, err := s.DB.UnfinishedExperiments(ctx)
	runs := map[int64]record.Run{}
	for _, run := range unfinished {
		runs[run.ID] = run
	}
	return runs, err
}

// steer applies an action, such as pausing, to a run and shows its page again, with the same selections.
func (s *server) steer(action func(context.Context, record.Run) error) echo.HandlerFunc {
	return s.withRun(func(c echo.Context, run record.Run) error {
		if err := action(c.Request().Context(), run); err != nil {
			return err
		}
		return s.redirect(c, placeOf(c, templates.RunPath(run.PublicID)).URL())
	})
}
