package server

import (
	"context"
	"net/http"
	"strings"
	"sync/atomic"

	"github.com/a-h/templ"
	"github.com/labstack/echo/v4"

	"credence/internal/experiment"
	"credence/internal/lists"
	"credence/internal/menu"
	"credence/internal/person"
	"credence/internal/pipelines"
	"credence/web/templates"
)

var siteMenus = []templates.Menu{
	{Label: "Runs", Links: []templates.Link{{Label: "New run", URL: "new"}, {Label: "Runs", URL: "runs"}}},
	{Label: "Library", Links: []templates.Link{
		{Label: "Workbench", URL: "graphs"}, {Label: "Data sets", URL: "datasets"}, {Label: "Detectors", URL: "detectors"},
	}},
}

var moreMenu = templates.Menu{Label: "More", Links: []templates.Link{
	{Label: "Calculator", URL: templates.CalculatorPath}, {Label: "Workers", URL: "workers"}, {Label: "People", URL: "people"}, {Label: "Bin", URL: "bin"},
}}

// common is what the handlers of every area share. An area's struct embeds it,
// beside the services that it needs.
type common struct {
	// base is the path of the site, between slashes.
	base string
	// withdrawn returns a channel that closes when someone next loses access to something.
	withdrawn func() <-chan struct{}
	// viewers counts the open websockets.
	viewers *atomic.Int64
}

type siteURLKey struct{}

// siteURL returns the address by which a request reached the site, with a slash at its end.
func siteURL(ctx context.Context) string {
	url, _ := ctx.Value(siteURLKey{}).(string)
	return url
}

func (s common) site(c echo.Context) templates.Site {
	allowed := func(group templates.Menu) templates.Menu {
		group.Links = lists.Where(group.Links, func(link templates.Link) bool {
			return person.Has(c.Request().Context(), neededRole(http.MethodGet, "/"+link.URL))
		})
		return group
	}
	kinds := lists.Map(pipelines.Kinds, func(kind *experiment.Kind) menu.Option { return menu.Option{Value: kind.Name, Label: kind.Title} })
	return templates.Site{
		Base: s.base, Menus: lists.Map(siteMenus, allowed), More: allowed(moreMenu), Kinds: kinds,
		Here: strings.TrimLeft(c.Request().URL.RequestURI(), "/"), SignedIn: userOf(c).ID != 0,
	}
}

// render answers with a page, unless the work behind it failed. So do the other answers that take an error.
func render(c echo.Context, page templ.Component, err error) error {
	if err != nil {
		return err
	}
	return renderAs(c, http.StatusOK, page)
}

func renderAs(c echo.Context, status int, page templ.Component) error {
	html, err := templ.ToGoHTML(c.Request().Context(), page)
	if err != nil {
		return err
	}
	return c.HTML(status, string(html))
}

func noContent(c echo.Context, err error) error {
	if err != nil {
		return err
	}
	return c.NoContent(http.StatusNoContent)
}

// redirect leads to a path relative to the site's base.
func (s common) redirect(c echo.Context, path string, err error) error {
	if err != nil {
		return err
	}
	return c.Redirect(http.StatusSeeOther, s.base+path)
}

// leadTo redirects a plain form, or the whole page of one that htmx sent.
func (s common) leadTo(c echo.Context, path string, err error) error {
	if err != nil || !byHtmx(c) {
		return s.redirect(c, path, err)
	}
	c.Response().Header().Set("HX-Redirect", s.base+path)
	return noContent(c, nil)
}

func byHtmx(c echo.Context) bool { return c.Request().Header.Get("HX-Request") != "" }
