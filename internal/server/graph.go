package server

import (
	"bytes"
	"strconv"

	"github.com/danielgtaylor/huma/v2"
	"github.com/labstack/echo/v4"

	"credence/examples"
	"credence/internal/bayes"
	"credence/internal/format/netfile"
	"credence/internal/monitor"
	"credence/internal/record"
	"credence/internal/refusal"
	"credence/internal/view"
	"credence/internal/workbench"
	"credence/web/templates"
)

// graphPages serves the library of graphs, their editor and Ask.
type graphPages struct {
	shelfPages
	graphs   *workbench.Library
	nvd      *workbench.NVD
	monitors *monitor.Monitors
}

func (p graphPages) route(e *echo.Echo, api huma.API) {
	p.routeShelf(e, api, record.GraphShelf, "graphs", templates.Graphs)
	e.POST("/graphs", p.create, explainInForm)
	e.POST("/graphs/import", p.importFromPage, explainInForm)
	e.POST("/graphs/nvd", p.addNVD, explainInForm)
	e.POST("/graphs/examples/stuxnet", p.openStuxnet)
	e.GET("/graphs/:graph", with(p.graphOf, p.askGraph))
	e.GET("/graphs/:graph/tables/:file", with(p.graphOf, p.downloadAnswer))
	e.GET("/graphs/:graph/edit", with(p.graphOf, p.showEditor))
	e.POST("/graphs/:graph/edit/:edit", with(p.graphOf, p.edit), explainInForm)
	e.GET("/graphs/:graph/edit/tables/:file", with(p.graphOf, downloadNodeTable))
	e.GET("/graphs/:graph/export/:format", with(p.graphOf, func(c echo.Context, graph view.Graph) error {
		return exportOf(graph, c.Param("format"), c.QueryParams()).send(c)
	}))
	p.routeAPI(api)
}

// graphOf finds the graph that :graph names, at the query's version or else the latest.
func (p graphPages) graphOf(c echo.Context) (view.Graph, error) {
	version, err := strconv.Atoi(c.QueryParam("version"))
	if c.QueryParam("version") != "" && (err != nil || version < 1) {
		return view.Graph{}, refusal.Field("version", "is a whole number from 1")
	}
	return p.graphs.Get(c.Request().Context(), rowID(c.Param("graph")), version)
}

func (p graphPages) create(c echo.Context) error {
	empty := &bayes.Model{Format: bayes.ModelFormat, Nodes: []bayes.ModelNode{}}
	item, err := p.graphs.Create(c.Request().Context(), c.FormValue("name"), "Created empty", empty)
	return p.leadTo(c, templates.GraphEditPath(item.ID), err)
}

func (p graphPages) openStuxnet(c echo.Context) error {
	const name, file = "Stuxnet", "stuxnet.graph.json"
	ctx := c.Request().Context()
	content, _ := examples.Files.ReadFile(file) // It is embedded.
	model, err := netfile.Read(ctx, netfile.File{Name: file, Content: bytes.NewReader(content)})
	if err != nil {
		return err
	}
	item, err := p.graphs.Create(ctx, name, "The paper's example (Eq. 1)", model)
	if refusal.CodeOf(err) == refusal.Conflict {
		item, err = p.library.ItemNamed(ctx, record.GraphShelf, name)
	}
	return p.redirect(c, templates.GraphPath(item.ID), err)
}
