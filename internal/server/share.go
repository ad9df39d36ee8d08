package server

import (
	"context"
	"net/http"

	"github.com/danielgtaylor/huma/v2"
	"github.com/labstack/echo/v4"

	"credence/internal/record"
	"credence/web/templates"
)

type apiLink struct {
	record.Share
	URL string `json:"url,omitempty" doc:"Given only when the link is made"`
}

type apiNewLink struct {
	Runs  []string `json:"runs" doc:"The id of a run, or those of several to compare"`
	Label string   `json:"label,omitempty" doc:"Whom the link is for"`
}

type linkPath struct {
	ID int64 `path:"link" doc:"The link's id"`
}

func apiLinkOf(share record.Share) apiLink { return apiLink{Share: share} }

func (p runPages) routeShare(e *echo.Echo, api huma.API) {
	e.GET("/share", func(c echo.Context) error { return p.showLinks(c, "", nil) })
	e.POST("/share", p.makeLink)
	e.POST("/share/:link/revoke", p.revokeLink)

	register(api, call{
		Route: "POST links", ID: "create-link", Summary: "Make a read-only link to a run or a comparison", Status: http.StatusCreated,
	}, p.apiMakeLink)
	register(api, call{Route: "GET links", ID: "list-all-links", Summary: "List every link"},
		func(ctx context.Context, _ *struct{}) (*reply[[]apiLink], error) {
			links, err := p.runs.Links(ctx)
			return replyWith(each(links, apiLinkOf), err)
		})
	register(api, call{Route: "GET experiments/{id}/links", ID: "list-links", Summary: "List the links that show a run"}, p.apiLinks)
	register(api, call{Route: "DELETE links/{link}", ID: "revoke-link", Summary: "Revoke a link"},
		func(ctx context.Context, in *linkPath) (*struct{}, error) { return nil, p.runs.Revoke(ctx, in.ID) })
}

func (p runPages) apiLinks(ctx context.Context, in *runPath) (*reply[[]apiLink], error) {
	run, err := p.runs.Get(ctx, in.ID)
	if err != nil {
		return nil, err
	}
	links, err := p.runs.Links(ctx, run)
	return replyWith(each(links, apiLinkOf), err)
}

func (p runPages) apiMakeLink(ctx context.Context, in *struct{ Body apiNewLink }) (*reply[apiLink], error) {
	share, token, err := p.runs.Share(ctx, in.Body.Runs, in.Body.Label)
	return replyWith(apiLink{share, siteURL(ctx) + templates.SharedPrefix + token}, err)
}

func idsToShare(c echo.Context) []string { return c.QueryParams()[templates.ShareKey] }

// showLinks lists the links to the query's runs, or without any, all links, unless a change to them failed.
func (p runPages) showLinks(c echo.Context, newToken string, err error) error {
	ctx, page := c.Request().Context(), templates.ShareView{Place: placeOf(c, "share")}
	if newToken != "" {
		page.NewLink = templates.Place{Path: siteURL(ctx) + templates.SharedPrefix + newToken, Query: page.Place.With(templates.ShareKey, "").Query}.URL()
	}
	if ids := idsToShare(c); ids != nil && err == nil {
		page.Runs, err = p.runs.Shareable(ctx, ids)
	}
	if err == nil {
		page.Links, err = p.runs.Links(ctx, page.Runs...)
	}
	return render(c, templates.SharePage(p.site(c), page), err)
}

func (p runPages) makeLink(c echo.Context) error {
	_, token, err := p.runs.Share(c.Request().Context(), idsToShare(c), c.Request().PostFormValue("label"))
	return p.showLinks(c, token, err)
}

func (p runPages) revokeLink(c echo.Context) error {
	return p.showLinks(c, "", unlessRevoked(p.runs.Revoke(c.Request().Context(), rowID(c.Param("link")))))
}
