package server

import (
	"context"
	"net/http"

	"github.com/labstack/echo/v4"

	"credence/internal/db"
	"credence/internal/jobs"
	"credence/internal/pipelines"
	"credence/internal/record"
	"credence/web/templates"
)

type apiRun struct {
	ID        string        `json:"id"`
	URL       string        `json:"url"`
	Name      string        `json:"name"`
	Kind      string        `json:"kind"`
	Status    record.Status `json:"status" enum:"queued,running,paused,done,failed,cancelled"`
	Done      int           `json:"done" doc:"Counts failed trials too"`
	Failed    int           `json:"failed"`
	Total     int           `json:"total"`
	Simulated bool          `json:"simulated"`
	Notes     []string      `json:"notes,omitempty"`
	Owner     string        `json:"owner"`
	Tags      []string      `json:"tags"`
	Remarks   string        `json:"remarks" doc:"The notes on the run's page"`
	Binned    bool          `json:"binned" doc:"Whether the run is in the bin"`
}

// runPath is the input of a call about one run.
type runPath struct {
	ID string `path:"id" doc:"The run's id"`
}

type runTable struct {
	ID   string `path:"id"`
	File string `path:"file" doc:"The id of a table or export in the report, then .csv or .tex" example:"summary.csv"`
}

type runKeepsake struct {
	ID       string `path:"id"`
	Keepsake string `path:"keepsake" doc:"The id of a keepsake in the report" example:"detector"`
	Name     string `query:"name" doc:"Its name in the library"`
}

type apiPlan struct {
	Trials    int      `json:"trials"`
	Simulated bool     `json:"simulated"`
	Notes     []string `json:"notes,omitempty"`
}

type apiWorker struct {
	Name         string     `json:"name"`
	Version      string     `json:"version"`
	Architecture string     `json:"architecture"`
	Slots        int        `json:"slots"`
	Running      []apiTrial `json:"running"`
	Finished     int        `json:"finished"`
}

type apiTrial struct {
	Experiment string `json:"experiment"`
	Number     int    `json:"number"`
}

func (s *server) routeAPI() {
	const csv = "text/csv"
	spec := jsonOf[apiSpec](s.api)
	operation(s, call{
		Route: "POST experiments", ID: "submit-experiment", Summary: "Start a run", Help: "A list in a spec may also be a single value.",
		Status: http.StatusCreated, Takes: spec,
	}, s.apiSubmit)
	operation(s, call{Route: "POST experiments/plan", ID: "plan-experiment", Summary: "Check a spec and count its trials, without a run", Takes: spec}, s.apiPlan)
	operation(s, call{Route: "GET experiments/{id}", ID: "get-experiment", Summary: "Get a run's status"},
		func(c echo.Context, in *runPath) (apiRun, error) { return s.apiRunNamed(c, in.ID) })
	rawOperation(s, call{Route: "GET experiments/{id}/spec.json", ID: "get-spec", Summary: "Get a run's spec, with every default", Gives: spec},
		asOnPage[runPath](s.withRun(s.downloadSpec)))
	operation(s, call{
		Route: "GET experiments/{id}/report", ID: "get-report", Summary: "Get a run's report so far", Help: "Each control's key is a query parameter, as on the run's page.",
	}, s.apiRunReport)
	rawOperation(s, call{Route: "GET experiments/{id}/trials.csv", ID: "download-trials", Summary: "Download a row for each result", Gives: files(csv)},
		asOnPage[runPath](s.withRun(s.apiTrials)))
	rawOperation(s, call{Route: "GET experiments/{id}/tables/{file}", ID: "download-table", Summary: "Download a table of the report", Gives: files(csv, "application/x-tex")},
		asOnPage[runTable](s.withRun(s.downloadTable)))
	operation(s, call{Route: "POST experiments/{id}/keep/{keepsake}", ID: "keep", Summary: "Keep a run's detector or graph in the library", Status: http.StatusCreated}, s.apiKeep)
	s.steerOperation("cancel", "Cancel a run, which keeps its results so far", s.Runner.Cancel)
	s.steerOperation("pause", "Pause a run", s.Runner.Pause)
	s.steerOperation("resume", "Resume a paused run", s.Runner.Resume)
	s.steerOperation("retry", "Run the failed trials again", s.Runner.Retry)
	operation(s, call{Route: "GET workers", ID: "list-workers", Summary: "List the workers, and what each runs"}, s.apiWorkers)
	operation(s, call{Route: "GET calculator", ID: "calculate", Summary: "Combine mass functions by every rule"}, apiCalculate)
	s.routeSpecAPI()
	s.routeLibraryAPI()
}

func (s *server) steerOperation(verb, summary string, action func(context.Context, record.Run) error) {
	operation(s, call{Route: "POST experiments/{id}/" + verb, ID: verb + "-experiment", Summary: summary}, func(c echo.Context, in *runPath) (apiRun, error) {
		run, err := s.runOutsideBin(c.Request().Context(), in.ID)
		if err == nil {
			err = action(c.Request().Context(), run)
		}
		if err != nil {
			return apiRun{}, err
		}
		return s.apiRunNamed(c, in.ID)
	})
}

func (s *server) apiRunOf(c echo.Context, run record.Run) apiRun {
	return apiRun{
		ID: run.PublicID, URL: c.Scheme() + "://" + c.Request().Host + s.base + templates.RunPath(run.PublicID), Name: run.Name, Kind: run.Kind,
		Status: run.Status, Done: run.Done, Failed: run.Failed, Total: run.Total, Simulated: run.Simulated, Notes: run.Notes,
		Owner: run.Owner, Tags: run.Tags, Remarks: run.Remarks, Binned: run.Binned,
	}
}

func (s *server) apiRunNamed(c echo.Context, id string) (apiRun, error) {
	run, err := s.DB.Experiment(c.Request().Context(), id)
	return s.apiRunOf(c, run), err
}

func (s *server) apiSubmit(c echo.Context, _ *struct{}) (apiRun, error) {
	spec, err := pipelines.Parse(c.Request().Body)
	if err != nil {
		return apiRun{}, err
	}
	id, err := s.Runner.Submit(c.Request().Context(), spec)
	if err != nil {
		return apiRun{}, err
	}
	return s.apiRunNamed(c, id)
}

func (s *server) apiPlan(c echo.Context, _ *struct{}) (apiPlan, error) {
	spec, err := pipelines.Parse(c.Request().Body)
	if err != nil {
		return apiPlan{}, err
	}
	plan, err := s.Runner.Plan(c.Request().Context(), spec)
	return apiPlan{len(plan.Trials), plan.Simulated, plan.Notes}, err
}

func (s *server) apiRunReport(c echo.Context, in *runPath) (apiReport, error) {
	run, err := s.runOutsideBin(c.Request().Context(), in.ID)
	if err != nil {
		return apiReport{}, err
	}
	view, err := s.runView(c.Request().Context(), run, c.QueryParams())
	return apiReportOf(view.Report), err
}

func (s *server) apiTrials(c echo.Context, run record.Run) error {
	results, err := s.runResults(c.Request().Context(), run)
	if err != nil {
		return err
	}
	return sendCSV(c, results.Table.Stream())
}

func (s *server) apiKeep(c echo.Context, in *runKeepsake) (LibraryItem, error) {
	run, err := s.runOutsideBin(c.Request().Context(), in.ID)
	if err != nil {
		return LibraryItem{}, err
	}
	item, err := s.keep(c, run)
	return libraryItemOf(item), err
}

func (s *server) apiWorkers(c echo.Context, _ *struct{}) ([]apiWorker, error) {
	runs, err := s.unfinishedRuns(c.Request().Context())
	return each(s.Runner.Workers(), func(w jobs.Worker) apiWorker {
		running := each(w.Running, func(trial db.TrialKey) apiTrial { return apiTrial{runs[trial.Experiment].PublicID, trial.Number} })
		return apiWorker{w.Name, w.Version, w.Architecture, w.Slots, running, w.Finished}
	}), err
}
