package server

import (
	"context"
	"net/http"

	"github.com/danielgtaylor/huma/v2"
	"github.com/labstack/echo/v4"

	"credence/internal/memo"
	"credence/internal/pipelines"
	"credence/internal/record"
	"credence/internal/runs"
	"credence/internal/view"
	"credence/web/templates"
)

// runPages serves the pages and the calls about runs.
type runPages struct {
	common
	runs  *runs.Service
	feeds *memo.Cache[audience, *feed]
}

func (p runPages) route(e *echo.Echo, api huma.API) {
	e.GET("/runs/:id", with(p.runOf, p.show))
	e.GET("/runs/:id/live", with(p.runOf, p.follow))
	e.POST("/runs/:id/again", p.again)
	e.POST("/runs/:id/sequel", p.sequel)
	p.routeList(e, api)
	p.routeDownloads(e, api)
	p.routeImport(e, api)
	p.routeCompare(e, api)
	p.routeKeep(e, api)
	p.routeShare(e, api)
	p.routeShared(e)

	spec := jsonOf[apiSpec](api)
	register(api, call{
		Route: "POST experiments", ID: "submit-experiment", Summary: "Start a run", Help: "A list in a spec may also be a single value.",
		Status: http.StatusCreated, Takes: spec,
	}, p.apiSubmit)
	register(api, call{
		Route: "POST experiments/plan", ID: "plan-experiment", Summary: "Check a spec and count its trials, without a run", Takes: spec,
	}, p.apiPlan)
	register(api, call{Route: "GET experiments/{id}", ID: "get-experiment", Summary: "Get a run's status"}, onRun(p.runs.Status))
	register(api, call{
		Route: "GET experiments/{id}/report", ID: "get-report", Summary: "Get a run's report so far",
		Help: "Each control's key is a query parameter, as on the run's page.",
	}, p.apiReport)
	for _, action := range runs.Actions {
		e.POST("/runs/:id/"+action.Name, p.steer(action))
		register(api, call{Route: "POST experiments/{id}/" + action.Name, ID: action.Name + "-experiment", Summary: action.Summary},
			onRun(func(ctx context.Context, id string) (record.Run, error) { return p.runs.Steer(ctx, id, action) }))
	}
	register(api, call{Route: "POST experiments/{id}/again", ID: "run-again", Summary: "Run a run's spec again", Status: http.StatusCreated}, onRun(p.runs.Rerun))
	register(api, call{
		Route: "POST experiments/{id}/sequel", ID: "start-sequel", Summary: "Learn an attack graph from a triage's incidents", Status: http.StatusCreated,
	}, onRun(p.runs.Sequel))
	register(api, call{
		Route: "GET experiments/{id}/agreement", ID: "get-agreement", Summary: "Tell whether a finished rerun gave its original's numbers",
	}, func(ctx context.Context, in *runPath) (*reply[view.Agreement], error) {
		return replyWith(p.runs.Agreement(ctx, in.ID))
	})
}

func (p runPages) runOf(c echo.Context) (record.Run, error) {
	return p.runs.Get(c.Request().Context(), c.Param("id"))
}

func (p runPages) again(c echo.Context) error {
	run, err := p.runs.Rerun(c.Request().Context(), c.Param("id"))
	return p.redirect(c, templates.RunPath(run.PublicID), err)
}

func (p runPages) sequel(c echo.Context) error {
	run, err := p.runs.Sequel(c.Request().Context(), c.Param("id"))
	if err == nil {
		c.Response().Header().Set("HX-Redirect", p.base+templates.RunPath(run.PublicID))
	}
	return noContent(c, err)
}

// steer applies an action, such as pausing, to a run and shows its page again, with the same selections.
func (p runPages) steer(action runs.Action) echo.HandlerFunc {
	return func(c echo.Context) error {
		run, err := p.runs.Steer(c.Request().Context(), c.Param("id"), action)
		return p.redirect(c, placeOf(c, templates.RunPath(run.PublicID)).URL(), err)
	}
}

func (p runPages) show(c echo.Context, run record.Run) error {
	page, err := p.runs.Page(c.Request().Context(), run, c.QueryParams())
	return render(c, templates.RunPage(p.site(c), templates.RunView{RunReport: page, Place: placeOf(c, templates.RunPath(run.PublicID))}), err)
}

func (p runPages) follow(c echo.Context, run record.Run) error {
	place := placeOf(c, templates.RunPath(run.PublicID))
	return p.streamShared(c, func(ctx context.Context) (frame, error) {
		now, changed, err := p.runs.Watch(ctx, run)
		if err != nil {
			return frame{}, err
		}
		page, err := p.runs.Page(ctx, now, place.Query)
		if err != nil {
			return frame{}, err
		}
		return frameOf(ctx, templates.RunBody(templates.RunView{RunReport: page, Place: place}), changed)
	})
}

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

type apiPlan struct {
	Trials    int      `json:"trials"`
	Simulated bool     `json:"simulated"`
	Notes     []string `json:"notes,omitempty"`
}

// runSelection is runPath for a call that reads a page's selections from the query.
type runSelection struct {
	ID string `path:"id" doc:"The run's id"`
	Raw
}

// onRun makes a handler of a method that takes a run's id and gives a run.
func onRun(do func(context.Context, string) (record.Run, error)) func(context.Context, *runPath) (*reply[apiRun], error) {
	return func(ctx context.Context, in *runPath) (*reply[apiRun], error) {
		run, err := do(ctx, in.ID)
		return replyWith(apiRunOf(ctx, run), err)
	}
}

func apiRunOf(ctx context.Context, run record.Run) apiRun {
	return apiRun{
		ID: run.PublicID, URL: siteURL(ctx) + templates.RunPath(run.PublicID), Name: run.Name, Kind: run.Kind,
		Status: run.Status, Done: run.Done, Failed: run.Failed, Total: run.Total, Simulated: run.Simulated, Notes: run.Notes,
		Owner: run.Owner, Tags: run.Tags, Remarks: run.Remarks, Binned: run.Binned,
	}
}

func (p runPages) apiSubmit(ctx context.Context, in *Raw) (*reply[apiRun], error) {
	spec, err := pipelines.Parse(in.request.Body)
	if err != nil {
		return nil, err
	}
	run, err := p.runs.Submit(ctx, spec)
	return replyWith(apiRunOf(ctx, run), err)
}

func (p runPages) apiPlan(ctx context.Context, in *Raw) (*reply[apiPlan], error) {
	spec, err := pipelines.Parse(in.request.Body)
	if err != nil {
		return nil, err
	}
	plan, err := p.runs.Plan(ctx, spec)
	return replyWith(apiPlan{len(plan.Trials), plan.Simulated, plan.Notes}, err)
}

func (p runPages) apiReport(ctx context.Context, in *runSelection) (*reply[apiReport], error) {
	run, err := p.runs.Get(ctx, in.ID)
	if err != nil {
		return nil, err
	}
	page, err := p.runs.Report(ctx, run, in.request.URL.Query())
	return replyWith(apiReportOf(page), err)
}
