package server

import (
	"net/http"
	"time"

	"github.com/labstack/echo/v4"

	"credence/internal/experiment"
	"credence/internal/format/testbedfile"
	"credence/internal/library"
	"credence/internal/record"
	"credence/internal/stale"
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

func (s *server) listShelf(shelf string) func(echo.Context, *struct{}) ([]LibraryItem, error) {
	return func(c echo.Context, _ *struct{}) ([]LibraryItem, error) {
		items, err := s.Library.Items(c.Request().Context(), shelf)
		return each(items, libraryItemOf), err
	}
}

type itemPath struct {
	ID int64 `path:"item"`
}

type uploadName struct {
	Name string `query:"name" default:"upload"`
}

type apiUpload struct {
	Input string `json:"input" doc:"What a spec or a manifest writes in place of a path"`
}

func (s *server) routeLibraryAPI() {
	operation(s, call{Route: "POST uploads", ID: "upload", Summary: "Store a file", Status: http.StatusCreated, Takes: files(echo.MIMEOctetStream)}, s.upload)
	operation(s, call{Route: "GET detectors", ID: "list-detectors", Summary: "List the detectors"}, s.listShelf(record.DetectorShelf))
	rawOperation(s, call{Route: "GET detectors/{item}/detector.json", ID: "download-detector", Summary: "Download a detector", Gives: files(echo.MIMEApplicationJSON)},
		asOnPage[itemPath](s.downloadDetector))
}

func (s *server) upload(c echo.Context, in *uploadName) (apiUpload, error) {
	if c.Request().ContentLength > library.MaxInputBytes {
		return apiUpload{}, library.ErrInputTooLarge
	}
	input, err := s.Library.Upload(c.Request().Context(), in.Name, c.Request().Body)
	return apiUpload{input.String()}, err
}

type apiDataset struct {
	LibraryItem
	Manifest   testbedfile.Manifest `json:"manifest"`
	Unreadable []string             `json:"unreadable,omitempty" doc:"What stops any run"`
	Unjudged   []string             `json:"unjudged,omitempty" doc:"What else stops an evaluation"`
}

type datasetName struct {
	Name string `query:"name" required:"true"`
}

type datasetRenaming struct {
	ID   int64  `path:"item"`
	Name string `query:"name" required:"true"`
}

func (p datasetPages) routeAPI() {
	const help = "Each file's path is the input of an upload."
	s, manifest := p.server, jsonOf[testbedfile.Manifest](p.server.api)
	operation(s, call{Route: "GET datasets", ID: "list-datasets", Summary: "List the data sets"}, s.listShelf(record.DatasetShelf))
	operation(s, call{Route: "POST datasets", ID: "create-dataset", Summary: "Create a data set", Help: help, Status: http.StatusCreated, Takes: manifest}, p.apiCreate)
	operation(s, call{Route: "GET datasets/{item}", ID: "get-dataset", Summary: "Get a data set, and what it still lacks"}, p.apiGet)
	operation(s, call{Route: "PUT datasets/{item}", ID: "replace-dataset", Summary: "Store a data set's next version", Help: help, Takes: manifest}, p.apiReplace)
	operation(s, call{Route: "PATCH datasets/{item}", ID: "rename-dataset", Summary: "Rename a data set"}, p.apiRename)
}

func (p datasetPages) apiGet(c echo.Context, in *itemPath) (apiDataset, error) {
	review, err := p.sets.Review(c.Request().Context(), in.ID)
	return apiDataset{libraryItemOf(review.Item), review.Manifest, review.Unreadable, review.Unjudged}, err
}

func (p datasetPages) apiCreate(c echo.Context, in *datasetName) (apiDataset, error) {
	item, err := p.sets.Import(c.Request().Context(), in.Name, c.Request().Body)
	if err != nil {
		return apiDataset{}, err
	}
	return p.apiGet(c, &itemPath{item.ID})
}

func (p datasetPages) apiRename(c echo.Context, in *datasetRenaming) (apiDataset, error) {
	if err := p.Library.Rename(c.Request().Context(), record.DatasetShelf, in.ID, stale.Edit[stale.Name]{Sent: stale.Name{Name: in.Name}}); err != nil {
		return apiDataset{}, err
	}
	return p.apiGet(c, &itemPath{in.ID})
}

func (p datasetPages) apiReplace(c echo.Context, in *itemPath) (apiDataset, error) {
	if err := p.sets.Replace(c.Request().Context(), in.ID, c.Request().Body); err != nil {
		return apiDataset{}, err
	}
	return p.apiGet(c, in)
}
