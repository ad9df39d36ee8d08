package server

import (
	"cmp"
	"net/http"
	"strings"

	"github.com/labstack/echo/v4"

	"credence/internal/db"
	"credence/internal/jobs"
	"credence/internal/pipelines"
	"credence/web/templates"
)

const apiPrefix = "/api/v1/"

func isAPI(c echo.Context) bool { return strings.HasPrefix(c.Request().URL.Path, "/api/") }

type apiRun struct {
	ID        string    `json:"id"`
	URL       string    `json:"url"`
	Name      string    `json:"name"`
	Kind      string    `json:"kind"`
	Status    db.Status `json:"status"`
	Done      int       `json:"done"`
	Failed    int       `json:"failed"`
	Total     int       `json:"total"`
	Simulated bool      `json:"simulated"`
	Notes     []string  `json:"notes,omitempty"`
}

func (s *server) sendRun(c echo.Context, status int, id string) error {
	run, err := s.DB.Experiment(c.Request().Context(), id)
	if err != nil {
		return err
	}
	url := c.Scheme() + "://" + c.Request().Host + s.base + templates.RunPath(id)
	return c.JSON(status, apiRun{id, url, run.Name, run.Kind, run.Status, run.Done, run.Failed, run.Total, run.Simulated, run.Notes})
}

func (s *server) apiSubmit(c echo.Context) error {
	spec, err := pipelines.Parse(c.Request().Body)
	if err != nil {
		return err
	}
	id, err := s.Runner.Submit(c.Request().Context(), spec)
	if err != nil {
		return err
	}
	return s.sendRun(c, http.StatusCreated, id)
}

func (s *server) apiStatus(c echo.Context, run db.Experiment) error {
	return s.sendRun(c, http.StatusOK, run.PublicID)
}

func (s *server) apiCancel(c echo.Context, run db.Experiment) error {
	if err := s.Runner.Cancel(c.Request().Context(), run); err != nil {
		return err
	}
	return s.apiStatus(c, run)
}

func (s *server) apiTrials(c echo.Context, run db.Experiment) error {
	results, err := s.runResults(c.Request().Context(), run)
	if err != nil {
		return err
	}
	return sendCSV(c, results.Table)
}

type apiInput struct {
	// Input is what a spec writes in place of a path.
	Input string `json:"input"`
}

func (s *server) apiUpload(c echo.Context) error {
	if c.Request().ContentLength > jobs.MaxInputBytes {
		return jobs.ErrInputTooLarge
	}
	input, err := s.Runner.Upload(cmp.Or(c.QueryParam("name"), "upload"), c.Request().Body)
	if err != nil {
		return err
	}
	return c.JSON(http.StatusCreated, apiInput{input.String()})
}
