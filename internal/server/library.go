package server

import (
	"context"
	"io"
	"net/http"
	"time"

	"github.com/a-h/templ"
	"github.com/danielgtaylor/huma/v2"
	"github.com/labstack/echo/v4"

	"credence/internal/experiment"
	"credence/internal/library"
	"credence/internal/lists"
	"credence/internal/record"
	"credence/web/templates"
)

// LibraryItem is one version of a graph, data set or detector. It is exported,
// as huma passes over embedded types that are not.
type LibraryItem struct {
	ID      int64     `json:"id"`
	Name    string    `json:"name"`
	Version int       `json:"version"`
	Note    string    `json:"note" doc:"What the version changed, or where it came from"`
	Created time.Time `json:"created"`
	Author  string    `json:"author,omitempty" doc:"Who made the version, if that is recorded"`
	Input   string    `json:"input" doc:"What a spec writes in place of a path"`
}

func libraryItemOf(item record.Item) LibraryItem {
	return LibraryItem{item.ID, item.Name, item.Version, item.Note, item.Created, item.Author, experiment.InputOf(item).String()}
}

func replyWithItems(items []record.Item, err error) (*reply[[]LibraryItem], error) {
	return replyWith(lists.Map(items, libraryItemOf), err)
}

type itemPath struct {
	ID int64 `path:"item"`
}

type uploadName struct {
	Raw
	Name string `query:"name" default:"upload"`
}

type apiUpload struct {
	Input string `json:"input" doc:"What a spec or a manifest writes in place of a path"`
}

// shelfPages serves uploads and detectors, and lists the other shelves.
type shelfPages struct {
	common
	library *library.Service
}

func (p shelfPages) route(e *echo.Echo, api huma.API) {
	register(api, call{Route: "POST uploads", ID: "upload", Summary: "Store a file", Status: http.StatusCreated, Takes: files(echo.MIMEOctetStream)}, p.upload)
	p.routeShelf(e, api, record.DetectorShelf, "detectors", templates.Detectors)
	e.GET("/detectors/:item/detector.json", func(c echo.Context) error { return p.detector(c.Request().Context(), rowID(c.Param("item"))).send(c) })
	register(api, call{
		Route: "GET detectors/{item}/detector.json", ID: "download-detector", Summary: "Download a detector", Gives: files(echo.MIMEApplicationJSON),
	}, func(ctx context.Context, in *itemPath) (*huma.StreamResponse, error) {
		return streamed(p.detector(ctx, in.ID), nil)
	})
}

// routeShelf lists a shelf's items, as a page and in the API.
func (p shelfPages) routeShelf(e *echo.Echo, api huma.API, shelf, plural string, page func(templates.Site, []record.Item) templ.Component) {
	e.GET("/"+shelf, func(c echo.Context) error {
		items, err := p.library.Items(c.Request().Context(), shelf)
		return render(c, page(p.site(c), items), err)
	})
	register(api, call{Route: "GET " + shelf, ID: "list-" + shelf, Summary: "List the " + plural},
		func(ctx context.Context, _ *struct{}) (*reply[[]LibraryItem], error) {
			return replyWithItems(p.library.Items(ctx, shelf))
		})
}

func (p shelfPages) upload(ctx context.Context, in *uploadName) (*reply[apiUpload], error) {
	if in.request.ContentLength > library.MaxInputBytes {
		return nil, library.ErrInputTooLarge
	}
	input, err := p.library.Upload(ctx, in.Name, in.request.Body)
	return replyWith(apiUpload{input.String()}, err)
}

func (p shelfPages) detector(ctx context.Context, id int64) download {
	item, err := p.library.Item(ctx, record.DetectorShelf, id)
	return download{item.Name + ".json", echo.MIMEApplicationJSON, func(w io.Writer) error {
		if err != nil {
			return err
		}
		file, err := p.library.Open(item.SHA256)
		if err != nil {
			return err
		}
		defer file.Close()
		_, err = io.Copy(w, file)
		return err
	}}
}
