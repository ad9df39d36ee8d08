package server

import (
	"github.com/labstack/echo/v4"

	"credence/internal/report"
	"credence/internal/view"
	"credence/internal/words"
	"credence/web/templates"
)

// suggestNodes offers names while one is typed, as a page cannot list all those of a large graph.
func suggestNodes(c echo.Context, graph view.Graph) error {
	const suggestions = 30
	return render(c, templates.NodeNames(words.Nearest(graph.Model.Names(), c.QueryParam(report.FocusKey), suggestions)), nil)
}
