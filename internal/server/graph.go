package server

import (
	"bytes"
	"context"
	"net/http"
	"strconv"
	"strings"

	"github.com/danielgtaylor/huma/v2"
	"github.com/labstack/echo/v4"

	"credence/examples"
	"credence/internal/asking"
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
	monitors *monitor.Monitors
	asking   *asking.Service
}

func (p graphPages) route(e *echo.Echo, api huma.API) {
	p.routeShelf(e, api, record.GraphShelf, "graphs", templates.Graphs)
	e.POST("/graphs", p.create, explainInForm)
	e.POST("/graphs/import", p.importFromPage, explainInForm)
	e.POST("/graphs/nvd", p.addNVD, explainInForm)
	e.POST("/graphs/examples/stuxnet", p.openStuxnet)
	e.GET("/graphs/:graph/edit", with(p.graphOf, p.showEditor))
	e.POST("/graphs/:graph/edit/:edit", with(p.graphOf, p.edit), explainInForm)
	e.GET("/graphs/:graph/assets", with(p.graphOf, p.showAssets))
	e.POST("/graphs/:graph/assets", with(p.graphOf, p.confirmAssets), explainInForm)
	e.GET("/graphs/:graph/edit/tables/:file", with(p.graphOf, downloadNodeTable))
	for _, page := range []string{"", "/edit", "/watch"} {
		e.GET("/graphs/:graph"+page+"/names", with(p.graphOf, suggestNodes))
	}
	e.GET("/graphs/:graph/export/:format", with(p.graphOf, func(c echo.Context, graph view.Graph) error {
		return exportOf(graph, c.Param("format"), c.QueryParams()).send(c)
	}))

	imported := files(echo.MIMEOctetStream)
	imported[echo.MIMEMultipartForm] = &huma.MediaType{Schema: &huma.Schema{Type: huma.TypeObject, Properties: map[string]*huma.Schema{
		"files": {Type: huma.TypeArray, Items: imported[echo.MIMEOctetStream].Schema},
	}}}
	register(api, call{
		Route: "POST graphs", ID: "import-graph", Summary: "Import a graph", Help: "One file is the body; MulVAL's come as a form.",
		Status: http.StatusCreated, Takes: imported,
	}, p.apiImport)
	register(api, call{Route: "GET graphs/{graph}", ID: "get-graph", Summary: "Get a version of a graph"}, p.apiGet)
	register(api, call{Route: "GET graphs/{graph}/versions", ID: "list-graph-versions", Summary: "List a graph's versions, newest first"}, p.apiHistory)
	register(api, call{
		Route: "POST graphs/{graph}/versions", ID: "revise-graph", Summary: "Store a graph's next version",
		Status: http.StatusCreated, Takes: jsonOf[bayes.Model](api),
	}, p.apiRevise)
	register(api, call{
		Route: "GET graphs/{graph}/export/{format}", ID: "export-graph", Summary: "Download a graph",
		Gives: files(echo.MIMEApplicationJSON, echo.MIMETextPlain, echo.MIMEApplicationXML, "text/vnd.graphviz"),
	}, p.apiExport)
	p.routeAsk(e, api)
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

type apiGraph struct {
	LibraryItem
	Latest int          `json:"latest" doc:"The graph's newest version"`
	Model  *bayes.Model `json:"model"`
}

type apiImport struct {
	LibraryItem
	Notes []string `json:"notes,omitempty" doc:"What importing changed"`
}

type graphName struct {
	Raw
	Name   string   `query:"name"`
	Assets []string `query:"asset,explode" doc:"NODE, of value 1, or NODE=VALUE. If any is given, they are the only critical assets."`
}

type graphPath struct {
	ID int64 `path:"graph"`
}

// GraphVersion names a version of a graph. It is exported, as huma passes over
// embedded types that are not.
type GraphVersion struct {
	ID      int64 `path:"graph"`
	Version int   `query:"version" minimum:"1" doc:"The latest, unless given"`
}

type graphExport struct {
	Raw
	GraphVersion
	Format string `path:"format" enum:"json,bif,xmlbif,dot"`
}

type graphRevision struct {
	Raw
	ID   int64  `path:"graph"`
	From int    `query:"from" required:"true" minimum:"1" doc:"The version that was edited. If it is no longer the latest, the answer is 409."`
	Note string `query:"note" default:"Replaced through the API" maxLength:"200"`
}

func (p graphPages) apiImport(ctx context.Context, in *graphName) (_ *reply[apiImport], err error) {
	var item record.Item
	var model *bayes.Model
	if strings.HasPrefix(in.request.Header.Get(echo.HeaderContentType), echo.MIMEMultipartForm) {
		item, model, err = p.importForm(in.request)
	} else {
		item, model, err = p.graphs.Import(ctx, in.Name, in.Assets, netfile.File{Name: "upload", Content: in.request.Body})
	}
	if err != nil {
		return nil, err
	}
	return replyWith(apiImport{libraryItemOf(item), model.Notes}, nil)
}

func (p graphPages) apiGet(ctx context.Context, in *GraphVersion) (*reply[apiGraph], error) {
	graph, err := p.graphs.Get(ctx, in.ID, in.Version)
	return replyWith(apiGraph{libraryItemOf(graph.Item), graph.Latest, graph.Model}, err)
}

func (p graphPages) apiHistory(ctx context.Context, in *graphPath) (*reply[[]LibraryItem], error) {
	return replyWithItems(p.library.ItemVersions(ctx, record.GraphShelf, in.ID))
}

func (p graphPages) apiRevise(ctx context.Context, in *graphRevision) (*reply[LibraryItem], error) {
	graph, err := p.graphs.Get(ctx, in.ID, in.From)
	if err != nil {
		return nil, err
	}
	graph, err = p.revise(ctx, graph, func(model *bayes.Model) (string, error) {
		sent, err := netfile.Read(ctx, netfile.File{Name: "upload", Content: in.request.Body})
		if err == nil {
			*model = *sent
		}
		return in.Note, err
	})
	return replyWith(libraryItemOf(graph.Item), err)
}

func (p graphPages) apiExport(ctx context.Context, in *graphExport) (*huma.StreamResponse, error) {
	graph, err := p.graphs.Get(ctx, in.ID, in.Version)
	return streamed(exportOf(graph, in.Format, in.request.URL.Query()), err)
}
