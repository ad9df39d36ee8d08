package server

import (
	"net/http"
	"slices"
	"strings"

	"github.com/a-h/templ"
	"github.com/labstack/echo/v4"

	"credence/internal/person"
	"credence/web/templates"
)

var siteLinks = []templates.Link{
	{Label: "New run", URL: "new"},
	{Label: "Runs", URL: "runs"},
	{Label: "Workbench", URL: "graphs"},
	{Label: "Data sets", URL: "datasets"},
	{Label: "Detectors", URL: "detectors"},
	{Label: "Calculator", URL: templates.CalculatorPath},
	{Label: "Workers", URL: "workers"},
	{Label: "People", URL: "people"},
}

func (s *server) site(c echo.Context) templates.Site {
	links := slices.DeleteFunc(slices.Clone(siteLinks), func(link templates.Link) bool {
		return !person.Has(c.Request().Context(), neededRole(http.MethodGet, "/"+link.URL))
	})
	return templates.Site{Base: s.base, Links: links, Here: strings.TrimLeft(c.Request().URL.RequestURI(), "/"), SignedIn: userOf(c).ID != 0}
}

func render(c echo.Context, status int, component templ.Component) error {
	html, err := templ.ToGoHTML(c.Request().Context(), component)
	if err != nil {
		return err
	}
	return c.HTML(status, string(html))
}

// redirect leads to a path relative to the site's base.
func (s *server) redirect(c echo.Context, path string) error {
	return c.Redirect(http.StatusSeeOther, s.base+path)
}
