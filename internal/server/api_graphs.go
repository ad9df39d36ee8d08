package server

import (
	"cmp"
	"net/http"
	"strings"

	"github.com/danielgtaylor/huma/v2"
	"github.com/labstack/echo/v4"

	"credence/internal/bayes"
	"credence/internal/format/netfile"
	"credence/internal/record"
	"credence/internal/refusal"
)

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
	Name string `query:"name"`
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
	GraphVersion
	Format string `path:"format" enum:"json,bif,xmlbif,dot"`
}

type graphQuestion struct {
	GraphVersion
	Evidence []string `query:"evidence,explode" doc:"NODE=STATE, or NODE=STATE~CERTAINTY"`
	Budget   float64  `query:"budget" minimum:"0" doc:"What patches and isolations may cost together"`
}

type graphRevision struct {
	ID   int64  `path:"graph"`
	From int    `query:"from" required:"true" minimum:"1" doc:"The version that was edited. If it is no longer the latest, the answer is 409."`
	Note string `query:"note" default:"Replaced through the API" maxLength:"200"`
}

func (p graphLibraryPages) routeAPI() {
	s, imported := p.server, files(echo.MIMEOctetStream)
	imported[echo.MIMEMultipartForm] = &huma.MediaType{Schema: &huma.Schema{Type: huma.TypeObject, Properties: map[string]*huma.Schema{
		"files": {Type: huma.TypeArray, Items: imported[echo.MIMEOctetStream].Schema},
	}}}
	operation(s, call{Route: "GET graphs", ID: "list-graphs", Summary: "List the graphs"}, s.listShelf(record.GraphShelf))
	operation(s, call{
		Route: "POST graphs", ID: "import-graph", Summary: "Import a graph", Help: "One file is the body; MulVAL's come as a form.",
		Status: http.StatusCreated, Takes: imported,
	}, p.apiImport)
	operation(s, call{Route: "GET graphs/{graph}", ID: "get-graph", Summary: "Get a version of a graph"}, p.apiGet)
	operation(s, call{Route: "GET graphs/{graph}/versions", ID: "list-graph-versions", Summary: "List a graph's versions, newest first"}, p.apiHistory)
	operation(s, call{
		Route: "POST graphs/{graph}/versions", ID: "revise-graph", Summary: "Store a graph's next version",
		Status: http.StatusCreated, Takes: jsonOf[bayes.Model](s.api),
	}, p.apiRevise)
	rawOperation(s, call{
		Route: "GET graphs/{graph}/export/{format}", ID: "export-graph", Summary: "Download a graph",
		Gives: files(echo.MIMEApplicationJSON, echo.MIMETextPlain, echo.MIMEApplicationXML, "text/vnd.graphviz"),
	}, asOnPage[graphExport](s.withGraph(exportGraph)))
	operation(s, call{Route: "GET graphs/{graph}/answer", ID: "ask-graph", Summary: "Get probabilities, likely paths and the best actions"}, p.apiAsk)
}

func (p graphLibraryPages) apiImport(c echo.Context, in *graphName) (imported apiImport, err error) {
	store := func(files []netfile.File) error {
		item, model, err := p.importGraph(c, in.Name, files)
		if err == nil {
			imported = apiImport{libraryItemOf(item), model.Notes}
		}
		return err
	}
	if strings.HasPrefix(c.Request().Header.Get(echo.HeaderContentType), echo.MIMEMultipartForm) {
		err = withPostedFiles(c, maxImportBytes, store)
	} else {
		err = store([]netfile.File{bodyAsFile(c)})
	}
	return imported, err
}

func bodyAsFile(c echo.Context) netfile.File {
	return netfile.File{Name: "upload", Content: c.Request().Body}
}

func (p graphLibraryPages) apiGet(c echo.Context, in *GraphVersion) (apiGraph, error) {
	graph, err := p.graphs.Get(c.Request().Context(), in.ID, in.Version)
	return apiGraph{libraryItemOf(graph.Item), graph.Latest, graph.Model}, err
}

func (p graphLibraryPages) apiHistory(c echo.Context, in *graphPath) ([]LibraryItem, error) {
	versions, err := p.Library.ItemVersions(c.Request().Context(), record.GraphShelf, in.ID)
	return each(versions, libraryItemOf), err
}

func (p graphLibraryPages) apiRevise(c echo.Context, in *graphRevision) (LibraryItem, error) {
	ctx := c.Request().Context()
	graph, err := p.graphs.Get(ctx, in.ID, in.From)
	if err != nil {
		return LibraryItem{}, err
	}
	item, err := p.graphs.Revise(ctx, graph, func(model *bayes.Model) (string, error) {
		sent, err := netfile.Read(bodyAsFile(c))
		if err == nil {
			*model = *sent
		}
		return in.Note, err
	})
	return libraryItemOf(item), err
}

func (p graphLibraryPages) apiAsk(c echo.Context, in *graphQuestion) (apiReport, error) {
	ctx := c.Request().Context()
	graph, err := p.graphs.Get(ctx, in.ID, in.Version)
	if err != nil {
		return apiReport{}, err
	}
	view, err := p.ask(ctx, graph, c.QueryParams())
	return apiReportOf(view.Report), cmp.Or(err, refusal.Wrap(view.Refusal))
}
