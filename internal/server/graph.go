package server

import (
	"strconv"

	"credence/internal/view"

	"github.com/labstack/echo/v4"
)

// withGraph finds the graph that :graph names, at the query's version or else
// the latest.
func (s *server) withGraph(handle func(echo.Context, view.Graph) error) echo.HandlerFunc {
	return func(c echo.Context) error {
		id, _ := strconv.ParseInt(c.Param("graph"), 10, 64)
		version, _ := strconv.Atoi(c.QueryParam("version"))
		graph, err := s.graphs.Get(c.Request().Context(), id, version)
		if err != nil {
			return err
		}
		return handle(c, graph)
	}
}
