package server

import (
	"context"
	"errors"
	"io"
	"net/http"

	"github.com/labstack/echo/v4"

	"credence/internal/bundle"
	"credence/internal/record"
	"credence/internal/refusal"
	"credence/internal/tabular"
	"credence/web/templates"
)

const mimeZip = "application/zip"

type apiResults struct {
	bundle.Description
	Rows [][]tabular.Cell `json:"rows"`
}

type apiAgreement struct {
	bundle.Agreement
	Original string `json:"original" doc:"The id of the run that this one repeats"`
	Same     bool   `json:"same"`
	Verdict  string `json:"verdict"`
}

func (s *server) routeBundles(e *echo.Echo) {
	e.GET("/runs/:id/results.json", s.withRun(s.downloadResults))
	e.GET("/runs/:id/bundle.zip", s.withRun(s.downloadBundle))
	e.POST("/runs/:id/again", s.withRun(s.runAgainFromPage))
	e.GET("/import", func(c echo.Context) error { return render(c, http.StatusOK, templates.ImportPage(s.site(c), "")) })
	e.POST("/import", s.importFromPage)

	rawOperation(s, call{Route: "GET experiments/{id}/results.json", ID: "get-results", Summary: "Get a run's spec, columns and rows", Gives: files(echo.MIMEApplicationJSON)},
		func(c echo.Context, _ *runPath) error { return s.withRun(s.downloadResults)(c) })
	rawOperation(s, call{Route: "GET experiments/{id}/bundle.zip", ID: "get-bundle", Summary: "Get a finished run with its inputs, for another server", Gives: files(mimeZip)},
		func(c echo.Context, _ *runPath) error { return s.withRun(s.downloadBundle)(c) })
	operation(s, call{Route: "POST bundles", ID: "import-bundle", Summary: "Import a run's bundle", Status: http.StatusCreated, Takes: files(mimeZip)},
		func(c echo.Context, _ *struct{}) (apiRun, error) {
			id, err := s.importBundle(c, c.Request().Body)
			if err != nil {
				return apiRun{}, err
			}
			return s.apiRunNamed(c, id)
		})
	operation(s, call{Route: "POST experiments/{id}/again", ID: "run-again", Summary: "Run a run's spec again", Status: http.StatusCreated}, s.apiRunAgain)
	operation(s, call{Route: "GET experiments/{id}/agreement", ID: "get-agreement", Summary: "Tell whether a finished rerun gave its original's numbers"}, s.apiAgreement)
}

func (s *server) downloadResults(c echo.Context, run record.Run) error {
	results, err := s.runResults(c.Request().Context(), run)
	if err != nil {
		return err
	}
	attach(c, run.PublicID+"-results.json")
	return c.JSON(http.StatusOK, apiResults{bundle.Describe(run), append([][]tabular.Cell{}, results.Table.Rows...)})
}

func (s *server) downloadBundle(c echo.Context, run record.Run) error {
	export, err := bundle.Prepare(c.Request().Context(), s.Runner, run)
	if err != nil {
		return err
	}
	attach(c, run.PublicID+".credence.zip")
	c.Response().Header().Set(echo.HeaderContentType, mimeZip)
	return export.Write(c.Request().Context(), c.Response())
}

func (s *server) importBundle(c echo.Context, upload io.Reader) (string, error) {
	if c.Request().ContentLength > bundle.MaxBytes {
		return "", bundle.ErrTooLarge
	}
	return bundle.Import(c.Request().Context(), s.Runner, upload)
}

func (s *server) importFromPage(c echo.Context) error {
	file, err := firstFilePart(c)
	if err != nil {
		return err
	}
	id, err := s.importBundle(c, file)
	if reason, refused := refusal.Reason(err); refused {
		return render(c, http.StatusUnprocessableEntity, templates.ImportPage(s.site(c), reason))
	}
	if err != nil {
		return err
	}
	return s.redirect(c, templates.RunPath(id))
}

func (s *server) runAgain(ctx context.Context, original record.Run) (string, error) {
	if !original.Status.Final() {
		return "", refusal.Conflict.Errorf("This run has not ended yet.")
	}
	spec, err := specOf(original)
	if err != nil {
		return "", err
	}
	id, err := s.Runner.Submit(ctx, spec)
	if err != nil {
		return "", err
	}
	return id, s.DB.MarkRerun(context.WithoutCancel(ctx), id, original.PublicID)
}

func (s *server) runAgainFromPage(c echo.Context, original record.Run) error {
	id, err := s.runAgain(c.Request().Context(), original)
	if err != nil {
		return err
	}
	return s.redirect(c, templates.RunPath(id))
}

func (s *server) apiRunAgain(c echo.Context, in *runPath) (apiRun, error) {
	original, err := s.runOutsideBin(c.Request().Context(), in.ID)
	if err != nil {
		return apiRun{}, err
	}
	id, err := s.runAgain(c.Request().Context(), original)
	if err != nil {
		return apiRun{}, err
	}
	return s.apiRunNamed(c, id)
}

// originalOf returns the run that a finished one repeats, if that is outside the bin.
func (s *server) originalOf(ctx context.Context, run record.Run) (original record.Run, found bool, err error) {
	if run.RerunOf == "" || run.Done < run.Total {
		return original, false, nil
	}
	original, err = s.DB.Experiment(ctx, run.RerunOf)
	if errors.Is(err, refusal.ErrNotFound) || original.Binned {
		return record.Run{}, false, nil
	}
	return original, err == nil, err
}

// agreement is nil for a run without an original.
func (s *server) agreement(ctx context.Context, run record.Run) (*bundle.Agreement, error) {
	original, found, err := s.originalOf(ctx, run)
	if !found {
		return nil, err
	}
	before, beforeErr := s.runResults(ctx, original)
	after, afterErr := s.runResults(ctx, run)
	return new(bundle.Compare(before.Table, after.Table)), errors.Join(beforeErr, afterErr)
}

func (s *server) apiAgreement(c echo.Context, in *runPath) (apiAgreement, error) {
	run, err := s.runOutsideBin(c.Request().Context(), in.ID)
	if err != nil {
		return apiAgreement{}, err
	}
	agreement, err := s.agreement(c.Request().Context(), run)
	if err != nil {
		return apiAgreement{}, err
	}
	if agreement == nil {
		return apiAgreement{}, refusal.Conflict.Errorf("This is not a finished rerun of a run that is still here.")
	}
	return apiAgreement{*agreement, run.RerunOf, agreement.Same(), agreement.String()}, nil
}
