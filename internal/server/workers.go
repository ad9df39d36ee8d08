package server

import (
	"context"
	"net/http"
	"net/url"

	"github.com/labstack/echo/v4"

	"credence/internal/auth"
	"credence/internal/db"
	"credence/web/templates"
)

func (s *server) listWorkers(c echo.Context) error {
	unfinished, err := s.DB.UnfinishedExperiments(c.Request().Context())
	if err != nil {
		return err
	}
	view := templates.WorkersView{Workers: s.Runner.Workers(), Runs: map[int64]db.Experiment{}, Listening: s.Runner.Listener != nil}
	for _, run := range unfinished {
		view.Runs[run.ID] = run
	}
	if userOf(c).Role == auth.Admin {
		view.Ticket = s.Runner.Ticket((&url.URL{Host: c.Request().Host}).Hostname())
	}
	return render(c, http.StatusOK, templates.Workers(s.site(c), view))
}

// steer applies an action, such as pausing, to a run and shows its page again.
func (s *server) steer(action func(context.Context, db.Experiment) error) echo.HandlerFunc {
	return s.withRun(func(c echo.Context, run db.Experiment) error {
		if err := action(c.Request().Context(), run); err != nil {
			return err
		}
		return s.redirect(c, templates.RunPath(run.PublicID))
	})
}
