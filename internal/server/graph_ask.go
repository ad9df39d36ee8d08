package server

import (
	"cmp"
	"context"
	"math"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/danielgtaylor/huma/v2"
	"github.com/labstack/echo/v4"

	"credence/internal/asking"
	"credence/internal/bayes"
	"credence/internal/lists"
	"credence/internal/refusal"
	"credence/internal/view"
	"credence/web/templates"
)

const (
	defaultBudget = 2
	// On a larger graph, actions are ranked only once a budget is asked for.
	maxNodesAdvisedUnasked = 500
)

func (p graphPages) routeAsk(e *echo.Echo, api huma.API) {
	e.GET("/graphs/:graph", with(p.graphOf, p.askGraph))
	e.GET("/graphs/:graph/tables/:file", with(p.graphOf, p.downloadAnswer))
	e.POST("/graphs/:graph/apply", with(p.graphOf, p.applyFromPage), explainInForm)
	register(api, call{Route: "GET graphs/{graph}/answer", ID: "ask-graph", Summary: "Get probabilities, likely paths and an order of work"}, p.apiAsk)
	register(api, call{
		Route: "POST graphs/{graph}/apply", ID: "apply-advice", Summary: "Apply the first steps of an order of work, as the next version",
		Help: "Repeat the question that gave the order, with its version. If that is no longer the latest, the answer is 409.", Status: http.StatusCreated,
	}, p.apiApply)
}

func questionOf(graph view.Graph, query url.Values) (asking.Question, error) {
	question := asking.Question{Evidence: query[asking.EvidenceKey], Advise: query.Has("budget") || len(graph.Model.Nodes) <= maxNodesAdvisedUnasked}
	question.Isolating, _ = strconv.ParseBool(query.Get("isolate"))
	question.ByCVE, _ = strconv.ParseBool(query.Get("by_cve"))
	question.Without, question.Budget = lists.Distinct(query[asking.WithoutKey]), defaultBudget
	if typed := query.Get("budget"); typed != "" {
		var err error
		if question.Budget, err = strconv.ParseFloat(typed, 64); err != nil || question.Budget < 0 || math.IsNaN(question.Budget) {
			return question, refusal.Field("budget", "is a number from 0")
		}
	}
	return question, nil
}

// ask answers the question in the URL. Every link from the answer names the
// graph's version, so that it gives the same answer after an edit.
func (p graphPages) ask(ctx context.Context, graph view.Graph, query url.Values) (templates.AskView, error) {
	place := templates.Place{Path: templates.GraphPath(graph.ID), Query: query}.With("version", strconv.Itoa(graph.Version))
	question, err := questionOf(graph, query)
	if err != nil {
		return templates.AskView{}, err
	}
	answer, err := p.asking.Ask(ctx, graph, question, func(key string, values ...string) string { return place.With(key, values...).URL() })
	return templates.AskView{Graph: graph, Place: place.With(asking.EvidenceKey, answer.Evidence...), Request: question.Request, Answer: answer}, err
}

// apply stores the version in which so many steps of the query's order of work are done, or with 0 its plan.
func (p graphPages) apply(ctx context.Context, graph view.Graph, query url.Values, steps int) (view.Graph, float64, error) {
	question, err := questionOf(graph, query)
	if err != nil {
		return graph, 0, err
	}
	edit, promised, err := p.asking.Applying(ctx, graph, question, steps)
	if err == nil {
		graph, err = p.revise(ctx, graph, edit)
	}
	return graph, promised, err
}

func (p graphPages) applyFromPage(c echo.Context, graph view.Graph) error {
	steps, err := strconv.Atoi(c.FormValue("steps"))
	if err != nil {
		return refusal.Field("steps", "is a whole number")
	}
	graph, _, err = p.apply(c.Request().Context(), graph, c.QueryParams(), steps)
	place := templates.Place{Path: templates.GraphPath(graph.ID), Query: c.QueryParams()}
	return p.leadTo(c, place.With("version", strconv.Itoa(graph.Version)).URL(), err)
}

func (p graphPages) askGraph(c echo.Context, graph view.Graph) error {
	if query := c.QueryParams(); query.Has("finding") {
		return p.redirect(c, addFinding(graph, query).URL(), nil)
	}
	view, err := p.ask(c.Request().Context(), graph, c.QueryParams())
	return render(c, templates.AskGraph(p.site(c), view), err)
}

// addFinding folds the evidence form into the URL, in place of what was known
// of that node.
func addFinding(graph view.Graph, query url.Values) templates.Place {
	finding := strings.TrimSpace(query.Get("finding"))
	if certainty := cmp.Or(strings.TrimSpace(query.Get("certainty")), "1"); certainty != "1" {
		finding += "~" + certainty
	}
	node := func(text string) int {
		parsed, err := asking.ParseEvidence(graph.Model, []string{text})
		if err != nil {
			return -1
		}
		return parsed[0].Node
	}
	evidence := slices.DeleteFunc(query[asking.EvidenceKey], func(text string) bool { return node(text) == node(finding) })
	place := templates.Place{Path: templates.GraphPath(graph.ID), Query: query}.With("finding", "").With("certainty", "")
	place.Query[asking.EvidenceKey] = append(evidence, finding)
	return place
}

func (p graphPages) downloadAnswer(c echo.Context, graph view.Graph) error {
	view, err := p.ask(c.Request().Context(), graph, c.QueryParams())
	return sendTable(c, graph.Name, view.Report.Export, cmp.Or(err, refusal.Wrap(view.Refusal)))
}

// Asked is the query of a question. It is exported, as huma passes over embedded types that are not.
type Asked struct {
	Raw
	Evidence []string `query:"evidence,explode" doc:"NODE=STATE, or NODE=STATE~CERTAINTY"`
	Budget   float64  `query:"budget" minimum:"0" doc:"What the plan's actions may cost together; 2 unless given"`
	Isolate  bool     `query:"isolate" doc:"Lets isolations into the plan and the order of work"`
	ByCVE    bool     `query:"by_cve" doc:"Makes one patch of all exploits of a CVE"`
	Without  []string `query:"without,explode" doc:"An action to rule out: patch NAME, or isolate NODE"`
}

type graphQuestion struct {
	GraphVersion
	Asked
}

type graphApplication struct {
	ID      int64 `path:"graph"`
	Version int   `query:"version" required:"true" minimum:"1" doc:"The version that was asked"`
	Steps   int   `query:"steps" minimum:"1" doc:"How many steps to apply; the plan's, unless given"`
	Asked
}

type apiApplied struct {
	LibraryItem
	ExpectedLoss float64 `json:"expected_loss" doc:"That of the new version, under the same evidence"`
}

func (p graphPages) apiAsk(ctx context.Context, in *graphQuestion) (*reply[apiReport], error) {
	graph, err := p.graphs.Get(ctx, in.ID, in.Version)
	if err != nil {
		return nil, err
	}
	answer, err := p.ask(ctx, graph, in.request.URL.Query())
	if graph.Model.WasCut() {
		answer.Report.Support = slices.Insert(answer.Report.Support, 0, bayes.CutWarning)
	}
	return replyWith(apiReportOf(answer.Report), cmp.Or(err, refusal.Wrap(answer.Refusal)))
}

func (p graphPages) apiApply(ctx context.Context, in *graphApplication) (*reply[apiApplied], error) {
	graph, err := p.graphs.Get(ctx, in.ID, in.Version)
	if err != nil {
		return nil, err
	}
	graph, promised, err := p.apply(ctx, graph, in.request.URL.Query(), in.Steps)
	return replyWith(apiApplied{libraryItemOf(graph.Item), promised}, err)
}
