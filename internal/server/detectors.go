package server

import (
	"net/http"
	"strconv"

	"github.com/labstack/echo/v4"

	"credence/internal/record"
	"credence/web/templates"
)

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
