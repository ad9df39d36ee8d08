package server

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"net/url"
	"strconv"
	"strings"

	"github.com/labstack/echo/v4"

	"credence/internal/bayes"
	"credence/internal/format/netfile"
	"credence/internal/record"
	"credence/internal/refusal"
	"credence/internal/report"
	"credence/internal/view"
	"credence/internal/workbench"
	"credence/web/templates"
)

func editorOf(graph view.Graph, query url.Values) templates.GraphEditor {
	return templates.GraphEditor{Graph: graph, Place: templates.Place{Path: templates.GraphEditPath(graph.ID), Query: query}}
}

func pictureOf(editor templates.GraphEditor) report.Graph {
	draw := workbench.LogicalPicture
	if editor.IsBayesian() {
		draw = workbench.BayesianPicture
	}
	return draw(editor.Model, func(name string) report.Paint {
		return report.Paint{Link: editor.Selecting(name).URL(), Ring: name == editor.Place.Query.Get("node")}
	})
}

func (p graphPages) showEditor(c echo.Context, graph view.Graph) error {
	return p.renderEditor(c, editorOf(graph, c.QueryParams()))
}

// followOpenNode keeps the node of a page that is redrawn open, with its forms,
// although the graph has changed since.
func (p graphPages) followOpenNode(c echo.Context, editor *templates.GraphEditor) error {
	shown, _ := url.ParseQuery(c.Request().Header.Get(templates.EditingHeader))
	version, _ := strconv.Atoi(shown.Get("version"))
	if version == 0 {
		return nil
	}
	before, err := p.graphs.Get(c.Request().Context(), editor.ID, version)
	if err != nil {
		return err
	}
	names, err := p.graphs.Renames(c.Request().Context(), before, editor.Graph)
	if renamed := names[editor.Place.Query.Get("node")]; renamed != "" && c.Request().Method == http.MethodGet {
		editor.Place = editor.Place.With("node", renamed)
		c.Response().Header().Set("HX-Push-Url", p.base+editor.Place.URL())
	}
	if editor.Place.Query.Get("node") == cmp.Or(names[shown.Get("node")], shown.Get("node")) {
		editor.FormsKey = shown.Get("forms")
	}
	return err
}

func (p graphPages) renderEditor(c echo.Context, editor templates.GraphEditor) (err error) {
	ctx := c.Request().Context()
	if err := p.followOpenNode(c, &editor); err != nil {
		return err
	}
	if editor.Versions, err = p.library.ItemVersions(ctx, record.GraphShelf, editor.ID); err != nil {
		return err
	}
	if editor.Picture = pictureOf(editor); editor.Selected() != nil {
		editor.Table = workbench.TableOf(editor.Model, editor.Selected())
	}
	editor.NoTables = netfile.CheckTables(editor.Model)
	editor.NVD, err = p.library.Items(ctx, record.NVDShelf)
	return render(c, templates.GraphEdit(p.site(c), editor), err)
}

func downloadNodeTable(c echo.Context, graph view.Graph) error {
	return sendTable(c, graph.Name, func(id string) (report.Export, error) {
		if node := graph.Model.Node(c.QueryParam("node")); node != nil && id == view.NodeTableID {
			if table := workbench.TableOf(graph.Model, node); len(table.Rows) > 0 {
				return table.Export(), nil
			}
		}
		return report.Export{}, refusal.ErrNotFound
	}, nil)
}

// revise stores a graph's next version, and lets its watch rules follow renamed nodes.
func (p graphPages) revise(ctx context.Context, graph view.Graph, edit workbench.Edit) (view.Graph, error) {
	item, err := p.graphs.Revise(ctx, graph, edit)
	if err != nil {
		return graph, err
	}
	// The version is stored, so the rules follow even if the sender has left.
	ctx = context.WithoutCancel(ctx)
	revised, err := p.graphs.Get(ctx, graph.ID, item.Version)
	if err != nil {
		return graph, err
	}
	return revised, p.monitors.FollowRenames(ctx, graph, revised)
}

// edit stores the next version, and shows it.
func (p graphPages) edit(c echo.Context, graph view.Graph) error {
	target, err := p.targetOf(c, graph)
	if err != nil {
		return err
	}
	edit, selected, err := p.postedEdit(c, target)
	if err != nil {
		return err
	}
	revised, err := p.revise(c.Request().Context(), target.Graph, edit)
	if err != nil {
		return err
	}
	editor := editorOf(revised, c.QueryParams())
	editor.Place = editor.Selecting(selected).With("version", "").With("exploit", "").With("earlier", "")
	c.Response().Header().Set("HX-Push-Url", p.base+editor.Place.URL())
	return p.renderEditor(c, editor)
}

// targetOf moves an addition, or a change that says what it was based on, to the
// latest version. Other edits could discard what their sender has not seen.
func (p graphPages) targetOf(c echo.Context, shown view.Graph) (workbench.Target, error) {
	target := workbench.Target{Graph: shown, Node: c.QueryParam("node"), Exploit: -1}
	if at, err := strconv.Atoi(c.QueryParam("exploit")); err == nil {
		target.Exploit = at
	}
	verb, _, _ := strings.Cut(c.Param("edit"), "-")
	if verb == "add" || (verb == "change" && c.FormValue(templates.BaseField) != "") {
		return p.graphs.Latest(c.Request().Context(), target)
	}
	return target, nil
}

// postedEdit also returns the name of the node to show afterwards.
func (p graphPages) postedEdit(c echo.Context, target workbench.Target) (edit workbench.Edit, selected string, err error) {
	var condition view.ConditionForm
	var exploit view.ExploitForm
	if err := errors.Join(c.Bind(&condition), c.Bind(&exploit)); err != nil {
		return nil, "", err
	}
	ctx, node, at := c.Request().Context(), target.Node, target.Exploit
	switch c.Param("edit") {
	case "add-condition":
		return workbench.AddCondition(condition), strings.TrimSpace(condition.Name), nil
	case "change-condition":
		condition, err = target.MergeCondition(editOf(c, condition))
		return workbench.ChangeCondition(node, condition), strings.TrimSpace(condition.Name), err
	case "remove-condition":
		return workbench.RemoveCondition(node), "", nil
	case "add-exploit":
		return workbench.AddExploit(node, exploit, p.graphs.Scorer(ctx)), node, nil
	case "change-exploit":
		exploit, err = target.MergeExploit(editOf(c, exploit))
		return workbench.ChangeExploit(node, at, exploit, p.graphs.Scorer(ctx)), node, err
	case "mark-exploit":
		return workbench.MarkExploit(node, at, bayes.Status(c.FormValue("status"))), node, nil
	case "remove-exploit":
		return workbench.RemoveExploit(node, at), node, nil
	case "restore":
		earlier, _ := strconv.Atoi(c.QueryParam("earlier"))
		edit, err = p.graphs.Restore(ctx, target.Graph.ID, earlier)
		return edit, node, err
	}
	return nil, "", refusal.ErrNotFound
}
