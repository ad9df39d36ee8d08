package server

import (
	"context"
	"net/http"
	"slices"
	"strconv"
	"time"

	"github.com/labstack/echo/v4"

	"credence/internal/person"
	"credence/internal/record"
	"credence/internal/refusal"
	"credence/web/templates"
)

var deletableShelves = []string{record.GraphShelf, record.DatasetShelf, record.DetectorShelf}

func (s *server) routeBin(e *echo.Echo) {
	e.GET("/bin", s.showBin)
	e.POST("/bin/empty", s.emptyBin)
	e.POST("/bin/:shelf/:item", s.deleteItem)
	e.POST("/bin/:shelf/:item/restore", s.restoreFromPage)
}

func (s *server) showBin(c echo.Context) (err error) {
	bin := templates.BinView{Paging: paging(c), Seen: time.Now(), CanEmpty: person.Has(c.Request().Context(), person.Admin)}
	if bin.Entries, bin.Total, err = s.Library.Bin(c.Request().Context(), bin.Offset(), bin.Size); err != nil {
		return err
	}
	return render(c, http.StatusOK, templates.Bin(s.site(c), bin))
}

// emptyBin spares what was deleted after the admin's page was drawn.
func (s *server) emptyBin(c echo.Context) error {
	seen, err := strconv.ParseInt(c.FormValue("seen"), 10, 64)
	if err != nil {
		return refusal.Errorf("Confirm this on the bin's page.")
	}
	if err := s.Library.EmptyBin(c.Request().Context(), time.UnixMilli(seen)); err != nil {
		return err
	}
	return s.redirect(c, "bin")
}

func (s *server) binItem(ctx context.Context, shelf, id string) error {
	if !slices.Contains(deletableShelves, shelf) {
		return refusal.ErrNotFound
	}
	number, _ := strconv.ParseInt(id, 10, 64)
	err := s.Library.BinItem(ctx, shelf, number)
	if err == nil && shelf == record.GraphShelf {
		s.monitors.StopReplay(number)
	}
	return err
}

func (s *server) deleteItem(c echo.Context) error {
	if err := s.binItem(c.Request().Context(), c.Param("shelf"), c.Param("item")); err != nil {
		return err
	}
	return render(c, http.StatusOK, templates.BinnedItem(c.Param("shelf"), c.Param("item")))
}

// restore takes a run or an item out of the bin, and returns the page that shows it.
func (s *server) restore(ctx context.Context, shelf, id string) (path string, err error) {
	if shelf == record.RunShelf {
		return templates.RunPath(id), s.Runs.Restore(ctx, id)
	}
	number, _ := strconv.ParseInt(id, 10, 64)
	item, err := s.Library.RestoreItem(ctx, shelf, number)
	return item.Shelf, err
}

func (s *server) restoreFromPage(c echo.Context) error {
	path, err := s.restore(c.Request().Context(), c.Param("shelf"), c.Param("item"))
	if err != nil {
		return err
	}
	return s.redirect(c, path)
}
