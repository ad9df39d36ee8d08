package server

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"github.com/labstack/echo/v4"

	"credence/internal/format/netfile"
	"credence/internal/view"
	"credence/internal/workbench"
	"credence/web/templates"
)

func (p graphPages) showAssets(c echo.Context, graph view.Graph) error {
	return render(c, templates.GraphAssets(p.site(c), graph, netfile.LikelyAssets(graph.Model)), nil)
}

// confirmAssets merges a form, whose fields are numbered by the nodes of the version shown, into the latest.
func (p graphPages) confirmAssets(c echo.Context, shown view.Graph) error {
	posted, err := postedValues(c)
	if err != nil {
		return err
	}
	ctx, sent := c.Request().Context(), view.AssetsForm{Values: map[string]string{}}
	for i, node := range shown.Model.Nodes {
		if value := fmt.Sprint("value-", i); posted.Has(fmt.Sprint("asset-", i)) {
			sent.Values[node.Name] = cmp.Or(strings.TrimSpace(posted.Get(value)), "1")
		} else if posted.Has(value) {
			sent.Values[node.Name] = ""
		}
	}
	latest, err := p.graphs.Get(ctx, shown.ID, 0)
	if err != nil {
		return err
	}
	merged, err := editOf(c, sent).Merge(view.AssetsFormOf(latest.Model))
	if err != nil {
		return err
	}
	if _, err = p.revise(ctx, latest, workbench.SetAssets(merged)); errors.Is(err, workbench.ErrUnchanged) {
		err = nil
	}
	return p.leadTo(c, templates.GraphEditPath(shown.ID), err)
}
