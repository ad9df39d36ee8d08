package server

import (
	"context"
	"fmt"
	"hash/crc32"
	"net/http"
	"net/url"
	"strconv"

	"github.com/a-h/templ"
	"github.com/labstack/echo/v4"

	"credence/internal/experiment"
	"credence/internal/person"
	"credence/internal/pipelines"
	"credence/internal/record"
	"credence/internal/report"
	"credence/web/templates"
)

func (s *server) showRun(c echo.Context, run record.Run) error {
	body, err := s.runBody(c.Request().Context(), run, placeOf(c, templates.RunPath(run.PublicID)))
	if err != nil {
		return err
	}
	return render(c, http.StatusOK, templates.RunPage(s.site(c), run, body))
}

// revision changes whenever a run does.
func revision(run record.Run) string {
	return fmt.Sprint(run.ID, " ", run.Done, " ", run.Failed, " ", run.Status, " ", run.Finished.UnixMilli())
}

func (s *server) runResults(ctx context.Context, run record.Run) (experiment.Results, error) {
	return s.results.Get(ctx, revision(run), func(ctx context.Context) (experiment.Results, error) { return s.Runner.Results(ctx, run) })
}

func (s *server) runBody(ctx context.Context, run record.Run, place templates.Place) (string, error) {
	original, _, err := s.originalOf(ctx, run)
	if err != nil {
		return "", err
	}
	health := s.Runner.Health()
	state := fmt.Sprintln(person.Of(ctx).Role, place.URL(), revision(run), revision(original), strconv.Quote(run.Name), run.Owner,
		health.Stalled, health.NoWorker, crc32.ChecksumIEEE(s.Runner.Preview(run)))
	return s.bodies.Get(ctx, state, func(ctx context.Context) (string, error) {
		view, err := s.runView(ctx, run, place.Query)
		if err != nil {
			return "", err
		}
		if view.Place = place; place.Shared() {
			view.Machines = nil
		} else if view.Agreement, err = s.agreement(ctx, run); err != nil {
			return "", err
		}
		html, err := templ.ToGoHTML(ctx, templates.RunBody(view))
		return string(html), err
	})
}

// specOf returns a run's spec, under the name that the run has now.
func specOf(run record.Run) (experiment.Spec, error) {
	spec, err := pipelines.Restore(run.Spec)
	if err == nil && spec.Name() != run.Name {
		experiment.SetName(spec, run.Name)
	}
	return spec, err
}

const trialsTableID = "trials"

func trialsTable(run record.Run, results experiment.Results) report.Table {
	table := report.Table{ID: trialsTableID, Title: "A row for each result", Table: results.Table}
	if kind, known := pipelines.Find(run.Kind); known {
		table.Labels = kind.Design.Labels
	}
	if run.Simulated {
		table.Title += ", on simulated data"
	}
	return table
}

func (s *server) runView(ctx context.Context, run record.Run, query url.Values) (templates.RunView, error) {
	view := templates.RunView{Run: run, Place: templates.Place{Path: templates.RunPath(run.PublicID), Query: query}}
	spec, err := pipelines.Restore(run.Spec)
	if err != nil {
		return view, err
	}
	results, err := s.runResults(ctx, run)
	if err != nil {
		return view, err
	}
	results.Preview = s.Runner.Preview(run)
	if view.Report, err = spec.Report(ctx, results, query); err != nil {
		return view, err
	}
	view.Trials = trialsTable(run, results)
	for _, row := range results.Table.Rows {
		if view.FirstError = row[len(row)-1].String(); view.FirstError != "" {
			break
		}
	}
	if health := s.Runner.Health(); !run.Status.Final() {
		view.Stalled, view.NoWorker = health.Stalled, health.NoWorker
	}
	view.Inputs, view.SpecJSON = experiment.Inputs(spec), experiment.Indent(run.Spec)
	view.Machines, err = s.DB.Machines(ctx, run.ID)
	return view, err
}
