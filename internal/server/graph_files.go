package server

import (
	"bytes"
	"io"
	"mime/multipart"
	"net/http"
	"net/url"

	"github.com/labstack/echo/v4"

	"credence/internal/bayes"
	"credence/internal/format/netfile"
	"credence/internal/record"
	"credence/internal/refusal"
	"credence/internal/view"
	"credence/web/templates"
)

// MulVAL writes three files.
const maxImportBytes = 3 * netfile.MaxBytes

func (p graphPages) importForm(request *http.Request) (item record.Item, model *bayes.Model, err error) {
	err = withPostedFiles(request, maxImportBytes, func(files []netfile.File) (err error) {
		item, model, err = p.graphs.Import(request.Context(), request.FormValue("name"), request.Form["asset"], files...)
		return err
	})
	return item, model, err
}

func (p graphPages) importFromPage(c echo.Context) error {
	item, model, err := p.importForm(c.Request())
	if err != nil {
		return err
	}
	return p.leadTo(c, pageAfterImport(item, model), nil)
}

func pageAfterImport(item record.Item, model *bayes.Model) string {
	if len(model.Nodes) > 0 && !model.HasTables() {
		return templates.GraphAssetsPath(item.ID)
	}
	return templates.GraphEditPath(item.ID)
}

func (p graphPages) addNVD(c echo.Context) error {
	ctx := c.Request().Context()
	if err := eachFile(c, func(file *multipart.Part, _ url.Values) error { return p.graphs.AddNVD(ctx, file.FileName(), file) }); err != nil {
		return err
	}
	shelved, err := p.library.Items(ctx, record.NVDShelf)
	return render(c, templates.NVDFiles(shelved), err)
}

// exportOf draws DOT as the editor would under the query.
func exportOf(graph view.Graph, format string, query url.Values) download {
	file := func(extension, mediaType string, write func(io.Writer, *bayes.Model) error) download {
		return download{graph.Name + "." + extension, mediaType, func(w io.Writer) error {
			var whole bytes.Buffer // A format may refuse any node.
			if err := write(&whole, graph.Model); err != nil {
				return refusal.Wrap(err)
			}
			_, err := whole.WriteTo(w)
			return err
		}}
	}
	switch format {
	case "json":
		return file(format, echo.MIMEApplicationJSON, netfile.WriteJSON)
	case "bif":
		return file(format, echo.MIMETextPlainCharsetUTF8, netfile.WriteBIF)
	case "xmlbif": // pyAgrum tells a format by its extension.
		return file("bifxml", echo.MIMEApplicationXMLCharsetUTF8, netfile.WriteXMLBIF)
	case "dot":
		return download{graph.Name + ".dot", "text/vnd.graphviz; charset=utf-8", func(w io.Writer) error {
			_, err := io.WriteString(w, pictureOf(editorOf(graph, query)).DOT())
			return err
		}}
	}
	return download{write: func(io.Writer) error { return refusal.ErrNotFound }}
}
