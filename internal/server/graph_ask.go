package server

import (
	"cmp"
	"context"
	"math"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/labstack/echo/v4"

	"credence/internal/asking"
	"credence/internal/refusal"
	"credence/internal/view"
	"credence/web/templates"
)

const (
	defaultBudget = 2
	// On a larger graph, actions are ranked only once a budget is asked for.
	maxNodesAdvisedUnasked = 500
)

// ask answers the question in the URL. Every link from the answer names the
// graph's version, so that it gives the same answer after an edit.
func (p graphPages) ask(ctx context.Context, graph view.Graph, query url.Values) (templates.AskView, error) {
	place := templates.Place{Path: templates.GraphPath(graph.ID), Query: query}.With("version", strconv.Itoa(graph.Version))
	view := templates.AskView{Graph: graph, Budget: defaultBudget}
	if typed := query.Get("budget"); typed != "" {
		var err error
		if view.Budget, err = strconv.ParseFloat(typed, 64); err != nil || view.Budget < 0 || math.IsNaN(view.Budget) {
			return view, refusal.Field("budget", "is a number from 0")
		}
	}
	network, err := p.graphs.Network(ctx, graph)
	if err != nil {
		return view, err
	}
	question := asking.Question{
		Evidence: query[templates.EvidenceKey], Budget: view.Budget, Advise: query.Has("budget") || len(graph.Model.Nodes) <= maxNodesAdvisedUnasked,
		Link: func(evidence []string) string { return place.With(templates.EvidenceKey, evidence...).URL() },
	}
	view.Answer, err = asking.Ask(ctx, graph.Name, network, question)
	view.Place = place.With(templates.EvidenceKey, view.Evidence...)
	return view, err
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
	evidence := slices.DeleteFunc(query[templates.EvidenceKey], func(text string) bool { return node(text) == node(finding) })
	place := templates.Place{Path: templates.GraphPath(graph.ID), Query: query}.With("finding", "").With("certainty", "")
	place.Query[templates.EvidenceKey] = append(evidence, finding)
	return place
}

func (p graphPages) downloadAnswer(c echo.Context, graph view.Graph) error {
	view, err := p.ask(c.Request().Context(), graph, c.QueryParams())
	return sendTable(c, graph.Name, view.Report.Export, cmp.Or(err, refusal.Wrap(view.Refusal)))
}
