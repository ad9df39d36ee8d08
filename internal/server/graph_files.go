package server

import (
	"bytes"
	"errors"
	"io"
	"net/http"
	"path"
	"strings"

	"github.com/labstack/echo/v4"

	"credence/examples"
	"credence/internal/bayes"
	"credence/internal/format/netfile"
	"credence/internal/library"
	"credence/internal/record"
	"credence/internal/refusal"
	"credence/internal/view"
	"credence/internal/workbench"
	"credence/web/templates"
)

func stuxnetModel() (*bayes.Model, error) {
	const name = "stuxnet.graph.json"
	content, err := examples.Files.ReadFile(name)
	if err != nil {
		return nil, err
	}
	return netfile.Read(netfile.File{Name: name, Content: bytes.NewReader(content)})
}

// withPostedFiles opens every file of a multipart form of at most limit bytes.
func withPostedFiles(c echo.Context, limit int64, use func([]netfile.File) error) error {
	c.Request().Body = http.MaxBytesReader(c.Response(), c.Request().Body, limit)
	form, err := c.MultipartForm()
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		return refusal.TooLarge.Errorf("the files may take at most %d MiB together", limit>>20)
	}
	if err != nil {
		return refusal.Malformed.Errorf("the upload did not arrive whole; try again")
	}
	defer func() { _ = form.RemoveAll() }()
	var files []netfile.File
	for _, header := range form.File["files"] {
		content, err := header.Open()
		if err != nil {
			return err
		}
		defer content.Close()
		files = append(files, netfile.File{Name: header.Filename, Content: content})
	}
	if len(files) == 0 {
		return refusal.Errorf(`the form has no file in its field "files"`)
	}
	return use(files)
}

// MulVAL writes three files.
const maxImportBytes = 3 * netfile.MaxBytes

// importGraph names the graph after its file, unless it is given a name.
func (p graphLibraryPages) importGraph(c echo.Context, name string, files []netfile.File) (record.Item, *bayes.Model, error) {
	model, err := netfile.Read(files...)
	if err != nil {
		return record.Item{}, nil, refusal.Wrap(err)
	}
	names := make([]string, len(files))
	for i, file := range files {
		names[i] = file.Name
	}
	draft := library.Draft{Shelf: record.GraphShelf, Name: name, Note: "Imported from " + strings.Join(names, " and "), Write: workbench.Encode(model)}
	switch unpacked := strings.TrimSuffix(names[0], ".gz"); {
	case strings.TrimSpace(name) != "":
	case len(files) > 1:
		draft.Name, draft.Numbered = "MulVAL graph", true
	default:
		draft.Name, draft.Numbered = strings.TrimSuffix(unpacked, path.Ext(unpacked)), true
	}
	item, err := p.Library.Create(c.Request().Context(), draft)
	return item, model, err
}

func (p graphLibraryPages) importFromPage(c echo.Context) error {
	return withPostedFiles(c, maxImportBytes, func(files []netfile.File) error {
		item, _, err := p.importGraph(c, c.FormValue("name"), files)
		if err != nil {
			return err
		}
		return p.openEditor(c, item)
	})
}

func (p graphLibraryPages) addNVD(c echo.Context) error {
	const maxNVDBytes = 2 << 30
	ctx := c.Request().Context()
	return withPostedFiles(c, maxNVDBytes, func(files []netfile.File) error {
		for _, file := range files {
			if err := p.nvd.Add(ctx, file.Name, file.Content); err != nil {
				return err
			}
		}
		shelved, err := p.Library.Items(ctx, record.NVDShelf)
		if err != nil {
			return err
		}
		return render(c, http.StatusOK, templates.NVDFiles(shelved))
	})
}

func exportGraph(c echo.Context, graph view.Graph) error {
	write, contentType := netfile.WriteJSON, echo.MIMEApplicationJSON
	extension := c.Param("format")
	switch extension {
	case "json":
	case "bif":
		write, contentType = netfile.WriteBIF, echo.MIMETextPlainCharsetUTF8
	case "xmlbif":
		// pyAgrum tells a format by its extension.
		write, contentType, extension = netfile.WriteXMLBIF, echo.MIMEApplicationXMLCharsetUTF8, "bifxml"
	case "dot":
		contentType = "text/vnd.graphviz; charset=utf-8"
		write = func(w io.Writer, _ *bayes.Model) error {
			_, err := io.WriteString(w, editorOf(c, graph).Picture().DOT())
			return err
		}
	default:
		return refusal.ErrNotFound
	}
	var content bytes.Buffer
	if err := write(&content, graph.Model); err != nil {
		return refusal.Wrap(err)
	}
	attach(c, graph.Name+"."+extension)
	return c.Blob(http.StatusOK, contentType, content.Bytes())
}
