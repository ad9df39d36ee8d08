package server

import (
	"cmp"
	"net/http"

	"github.com/labstack/echo/v4"

	"credence/internal/db"
	"credence/internal/jobs"
	"credence/internal/pipelines"
	"credence/web/templates"
)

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

// runPath is the input of a call about one run.
type runPath struct {
	ID string `path:"id" doc:"The run's id"`
}

func (s *server) routeAPI() {
	operation(s, call{Route: "GET experiments/{id}", ID: "get-experiment", Summary: "Get a run's status"},
		func(c echo.Context, in *runPath) (apiRun, error) { return s.apiRunNamed(c, in.ID) })
}

func (s *server) apiRunOf(c echo.Context, run db.Experiment) apiRun {
	return apiRun{
		ID: run.PublicID, URL: c.Scheme() + "://" + c.Request().Host + s.base + templates.RunPath(run.PublicID), Name: run.Name, Kind: run.Kind,
		Status: run.Status, Done: run.Done, Failed: run.Failed, Total: run.Total, Simulated: run.Simulated, Notes: run.Notes,
	}
}

func (s *server) apiRunNamed(c echo.Context, id string) (apiRun, error) {
	run, err := s.DB.Experiment(c.Request().Context(), id)
	return s.apiRunOf(c, run), err
}

func (s *server) sendRun(c echo.Context, status int, id string) error {
	run, err := s.apiRunNamed(c, id)
	if err != nil {
		return err
	}
	return c.JSON(status, run)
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
