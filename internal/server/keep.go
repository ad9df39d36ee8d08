package server

import (
	"io"
	"net/http"
	"strconv"

	"github.com/labstack/echo/v4"

	"credence/internal/db"
	"credence/web/templates"
)

// keep puts one of a run's keepsakes in the library, under the given name.
func (s *server) keep(c echo.Context, run db.Experiment) (db.Item, error) {
	ctx := c.Request().Context()
	view, err := s.runView(ctx, run, c.QueryParams())
	if err != nil {
		return db.Item{}, err
	}
	keepsake, offered := view.Report.Keepsake(c.Param("keepsake"))
	if !offered {
		return db.Item{}, echo.ErrNotFound
	}
	hash, err := s.Runner.Blobs.Put(func(w io.Writer) error { return keepsake.Write(ctx, w) })
	if err != nil {
		return db.Item{}, err
	}
	return s.DB.CreateItem(ctx, db.Item{Shelf: keepsake.Shelf, Name: c.FormValue("name"), SHA256: hash, Note: keepsake.Note})
}

// keepFromPage then leads to the shelf's own page.
func (s *server) keepFromPage(c echo.Context, run db.Experiment) error {
	item, err := s.keep(c, run)
	if err != nil {
		return err
	}
	c.Response().Header().Set("HX-Redirect", s.base+item.Shelf)
	return c.NoContent(http.StatusNoContent)
}

const detectorShelf = "detectors"

func (s *server) listDetectors(c echo.Context) error {
	items, err := s.DB.Items(c.Request().Context(), detectorShelf)
	if err != nil {
		return err
	}
	return render(c, http.StatusOK, templates.Detectors(s.site(c), items))
}

func (s *server) downloadDetector(c echo.Context) error {
	id, _ := strconv.ParseInt(c.Param("item"), 10, 64)
	item, err := s.DB.Item(c.Request().Context(), detectorShelf, id)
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
