package server

import (
	"context"
	"encoding/json"
	"io"
	"net/http"
	"strconv"

	"github.com/labstack/echo/v4"

	"credence/internal/bayes"
	"credence/internal/library"
	"credence/internal/record"
	"credence/internal/refusal"
	"credence/internal/report"
	"credence/web/templates"
)

// keep puts one of a run's keepsakes in the library, under the given name.
func (s *server) keep(c echo.Context, run record.Run) (record.Item, error) {
	ctx := c.Request().Context()
	page, err := s.Runs.Report(ctx, run, c.QueryParams())
	if err != nil {
		return record.Item{}, err
	}
	keepsake, offered := page.Keepsake(c.Param("keepsake"))
	if !offered {
		return record.Item{}, refusal.ErrNotFound
	}
	hash, err := s.Runner.Blobs.Put(ctx, func(w io.Writer) error { return keepsake.Write(ctx, w) })
	if err != nil {
		return record.Item{}, err
	}
	settings, err := s.watchSettingsOf(ctx, keepsake, hash)
	if err != nil {
		return record.Item{}, err
	}
	return s.Library.Shelve(ctx, library.Draft{Shelf: keepsake.Shelf, Name: c.FormValue("name"), Note: keepsake.Note, Watch: settings}, hash)
}

// watchSettingsOf returns a keepsake's watch settings as they are stored, if it
// has any. They must suit the graph that has the hash.
func (s *server) watchSettingsOf(ctx context.Context, keepsake report.Keepsake, hash string) ([]byte, error) {
	if keepsake.Watch == nil {
		return nil, nil
	}
	settings, err := keepsake.Watch(ctx)
	if err != nil {
		return nil, err
	}
	var model bayes.Model
	if err := s.Runner.Blobs.ReadJSON(hash, &model); err != nil {
		return nil, err
	}
	if err := settings.Validate(&model); err != nil {
		return nil, refusal.Errorf("the graph's watch rules cannot be kept: %v", err)
	}
	return json.Marshal(settings)
}

// keepFromPage then leads to the kept graph, or else to the shelf's own page.
func (s *server) keepFromPage(c echo.Context, run record.Run) error {
	item, err := s.keep(c, run)
	if err != nil {
		return err
	}
	path := item.Shelf
	if item.Shelf == record.GraphShelf {
		path = templates.GraphPath(item.ID)
	}
	c.Response().Header().Set("HX-Redirect", s.base+path)
	return c.NoContent(http.StatusNoContent)
}

func (s *server) listDetectors(c echo.Context) error {
	items, err := s.Library.Items(c.Request().Context(), record.DetectorShelf)
	if err != nil {
		return err
	}
	return render(c, http.StatusOK, templates.Detectors(s.site(c), items))
}

func (s *server) downloadDetector(c echo.Context) error {
	id, _ := strconv.ParseInt(c.Param("item"), 10, 64)
	item, err := s.Library.Item(c.Request().Context(), record.DetectorShelf, id)
	if err != nil {
		return err
	}
	path, err := s.Runner.Blobs.Path(item.SHA256)
	if err != nil {
		return err
	}
	attach(c, item.Name+".json")
	http.ServeFile(c.Response(), c.Request(), path)
	return nil
}

type runKeepsake struct {
	ID       string `path:"id"`
	Keepsake string `path:"keepsake" doc:"The id of a keepsake in the report" example:"detector"`
	Name     string `query:"name" doc:"Its name in the library"`
}

func (s *server) apiKeep(c echo.Context, in *runKeepsake) (LibraryItem, error) {
	run, err := s.Runs.Get(c.Request().Context(), in.ID)
	if err != nil {
		return LibraryItem{}, err
	}
	item, err := s.keep(c, run)
	return libraryItemOf(item), err
}
