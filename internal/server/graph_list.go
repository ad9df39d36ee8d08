package server

import (
	"errors"
	"net/http"

	"github.com/labstack/echo/v4"

	"credence/internal/bayes"
	"credence/internal/db"
	"credence/internal/record"
	"credence/internal/workbench"
	"credence/web/templates"
)

// graphLibraryPages serves the library of graphs and their editor.
type graphLibraryPages struct {
	*server
	nvd *workbench.NVD
}

func (s *server) routeGraphLibrary(e *echo.Echo) {
	p := graphLibraryPages{s, workbench.NewNVD(s.Library)}
	e.GET("/graphs", p.list)
	e.POST("/graphs", p.create, explainInForm)
	e.POST("/graphs/import", p.importFromPage, explainInForm)
	e.POST("/graphs/nvd", p.addNVD, explainInForm)
	e.POST("/graphs/examples/stuxnet", p.openStuxnet)
	e.GET("/graphs/:graph/edit", s.withGraph(p.showEditor))
	e.POST("/graphs/:graph/edit/:edit", s.withGraph(p.edit), explainInForm)
	e.GET("/graphs/:graph/edit/tables/:file", s.withGraph(downloadNodeTable))
	e.GET("/graphs/:graph/export/:format", s.withGraph(exportGraph))
	p.routeAPI()
}

func (p graphLibraryPages) list(c echo.Context) error {
	items, err := p.Library.Items(c.Request().Context(), record.GraphShelf)
	if err != nil {
		return err
	}
	return render(c, http.StatusOK, templates.Graphs(p.site(c), items))
}

func (p graphLibraryPages) openEditor(c echo.Context, item record.Item) error {
	c.Response().Header().Set("HX-Redirect", p.base+templates.GraphEditPath(item.ID))
	return c.NoContent(http.StatusNoContent)
}

func (p graphLibraryPages) create(c echo.Context) error {
	item, err := p.graphs.Create(c.Request().Context(), c.FormValue("name"), "Created empty", &bayes.Model{Format: bayes.ModelFormat, Nodes: []bayes.ModelNode{}})
	if err != nil {
		return err
	}
	return p.openEditor(c, item)
}

func (p graphLibraryPages) openStuxnet(c echo.Context) error {
	const name = "Stuxnet"
	ctx := c.Request().Context()
	model, err := stuxnetModel()
	if err != nil {
		return err
	}
	item, err := p.graphs.Create(ctx, name, "The paper's example (Eq. 1)", model)
	if errors.Is(err, db.ErrNameTaken) {
		item, err = p.Library.ItemNamed(ctx, record.GraphShelf, name)
	}
	if err != nil {
		return err
	}
	return p.redirect(c, templates.GraphPath(item.ID))
}
