package server

import (
	"cmp"
	"context"
	"net/url"
	"strconv"

	"github.com/danielgtaylor/huma/v2"
	"github.com/labstack/echo/v4"

	"credence/internal/lists"
	"credence/internal/record"
	"credence/internal/refusal"
	"credence/web/templates"
)

const rowsPerPage = 50

type runQuery struct {
	record.RunFilter
	RowRange
}

type apiRunList struct {
	Runs  []apiRun `json:"runs"`
	Total int      `json:"total" doc:"How many runs match, on all pages"`
}

type labelChange struct {
	ID   string `path:"id" doc:"The run's id"`
	Body apiLabels
}

type apiLabels struct {
	Name    *string   `json:"name,omitempty"`
	Remarks *string   `json:"remarks,omitempty" doc:"The notes on the run's page"`
	Tags    *[]string `json:"tags,omitempty" doc:"Replaces all of the run's tags"`
}

// onto leaves the labels that were not sent as they are.
func (l apiLabels) onto(stored record.Labels) (record.Labels, error) {
	return record.Labels{Name: *cmp.Or(l.Name, &stored.Name), Remarks: *cmp.Or(l.Remarks, &stored.Remarks), Tags: *cmp.Or(l.Tags, &stored.Tags)}, nil
}

func (p runPages) routeList(e *echo.Echo, api huma.API) {
	e.GET("/runs", p.list)
	e.POST("/runs/tag", p.onSelected(func(c echo.Context, ids []string, _ url.Values) error {
		return p.runs.Tag(c.Request().Context(), ids, c.FormValue("tags"))
	}))
	e.POST("/runs/delete", p.onSelected(func(c echo.Context, ids []string, list url.Values) error {
		list["deleted"] = ids
		return p.runs.Bin(c.Request().Context(), ids...)
	}))
	e.POST("/runs/restore", p.onSelected(func(c echo.Context, ids []string, _ url.Values) error {
		return p.runs.Restore(c.Request().Context(), ids...)
	}))
	e.POST("/runs/:id/labels", p.label, explainInForm)

	register(api, call{Route: "GET experiments", ID: "list-experiments", Summary: "Search, filter and sort runs"}, p.apiList)
	register(api, call{Route: "PATCH experiments/{id}", ID: "label-experiment", Summary: "Change a run's name, remarks or tags"}, p.apiLabel)
	register(api, call{Route: "DELETE experiments/{id}", ID: "delete-experiment", Summary: "Move a run to the bin", Help: "An unfinished run is cancelled first."},
		func(ctx context.Context, in *runPath) (*struct{}, error) { return nil, p.runs.Bin(ctx, in.ID) })
}

func paging(c echo.Context) templates.Paging {
	number, _ := strconv.ParseInt(c.QueryParam("page"), 10, 24)
	return templates.Paging{Page: max(int(number), 1), Size: rowsPerPage}
}

func (p runPages) list(c echo.Context) (err error) {
	ctx, query := c.Request().Context(), c.QueryParams()
	list := templates.RunList{Paging: paging(c), Deleted: query["deleted"]}
	list.Place = templates.Place{Path: "runs", Query: query}.With("deleted", "")
	if err := new(echo.DefaultBinder).BindQueryParams(c, &list.Filter); err != nil {
		return err
	}
	if list.Runs, list.Total, err = p.runs.ListExperiments(ctx, list.Filter, list.Offset(), list.Size); err != nil {
		return err
	}
	list.Owners, list.Tags, err = p.runs.OwnersAndTags(ctx)
	return render(c, templates.Runs(p.site(c), list), err)
}

// onSelected acts on the ticked runs, and leads back to the view of the list that the form was sent from.
func (p runPages) onSelected(act func(c echo.Context, ids []string, list url.Values) error) echo.HandlerFunc {
	return func(c echo.Context) error {
		form, err := c.FormParams()
		if err != nil || len(form["run"]) == 0 || len(form["run"]) > rowsPerPage {
			return refusal.Errorf("Select from 1 to %d runs.", rowsPerPage)
		}
		list, _ := url.ParseQuery(form.Get("list"))
		err = act(c, form["run"], list)
		return p.leadTo(c, templates.Place{Path: "runs", Query: list}.URL(), err)
	}
}

func (p runPages) label(c echo.Context) error {
	edit := editOf(c, record.Labels{Name: c.FormValue("name"), Remarks: c.FormValue("notes"), Tags: []string{c.FormValue("tags")}}.Tidied())
	if _, err := p.runs.Label(c.Request().Context(), c.Param("id"), edit.Merge); err != nil {
		return err
	}
	c.Response().Header().Set("HX-Refresh", "true")
	return noContent(c, nil)
}

func (p runPages) apiList(ctx context.Context, in *runQuery) (*reply[apiRunList], error) {
	listed, total, err := p.runs.ListExperiments(ctx, in.RunFilter, in.Offset, in.Limit)
	return replyWith(apiRunList{lists.Map(listed, func(run record.Run) apiRun { return apiRunOf(ctx, run) }), total}, err)
}

func (p runPages) apiLabel(ctx context.Context, in *labelChange) (*reply[apiRun], error) {
	run, err := p.runs.Label(ctx, in.ID, in.Body.onto)
	return replyWith(apiRunOf(ctx, run), err)
}
