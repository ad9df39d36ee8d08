package server

import (
	"context"
	"net/http"
	"strings"

	"github.com/danielgtaylor/huma/v2"
	"github.com/labstack/echo/v4"

	"credence/internal/lists"
	"credence/internal/record"
	"credence/internal/refusal"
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
			links, err := p.runs.Shares(ctx)
			return replyWith(lists.Map(links, apiLinkOf), err)
		})
	register(api, call{Route: "GET experiments/{id}/links", ID: "list-links", Summary: "List the links that show a run"}, p.apiLinks)
	register(api, call{Route: "DELETE links/{link}", ID: "revoke-link", Summary: "Revoke a link"},
		func(ctx context.Context, in *linkPath) (*struct{}, error) { return nil, p.runs.RevokeShare(ctx, in.ID) })
}

func (p runPages) apiLinks(ctx context.Context, in *runPath) (*reply[[]apiLink], error) {
	run, err := p.runs.Get(ctx, in.ID)
	if err != nil {
		return nil, err
	}
	links, err := p.runs.Shares(ctx, run)
	return replyWith(lists.Map(links, apiLinkOf), err)
}

func (p runPages) apiMakeLink(ctx context.Context, in *struct{ Body apiNewLink }) (*reply[apiLink], error) {
	share, token, err := p.runs.Share(ctx, in.Body.Runs, in.Body.Label)
	return replyWith(apiLink{share, siteURL(ctx) + templates.SharedPrefix + token}, err)
}

func idsToShare(c echo.Context) []string { return c.QueryParams()[templates.ShareKey] }

// showLinks lists the links to the query's runs, or without any, all links, unless a change to them failed.
func (p runPages) showLinks(c echo.Context, newToken string, err error) error {
	ctx, place, newLink := c.Request().Context(), placeOf(c, "share"), ""
	if newToken != "" {
		newLink = templates.Place{Path: siteURL(ctx) + templates.SharedPrefix + newToken, Query: place.With(templates.ShareKey, "").Query}.URL()
	}
	var runs []record.Run
	if ids := idsToShare(c); ids != nil && err == nil {
		runs, err = p.runs.Shareable(ctx, ids)
	}
	if err != nil {
		return err
	}
	links, err := p.runs.Shares(ctx, runs...)
	return render(c, templates.SharePage(p.site(c), place, runs, links, newLink), err)
}

func (p runPages) makeLink(c echo.Context) error {
	_, token, err := p.runs.Share(c.Request().Context(), idsToShare(c), c.Request().PostFormValue("label"))
	return p.showLinks(c, token, err)
}

func (p runPages) revokeLink(c echo.Context) error {
	return p.showLinks(c, "", unlessRevoked(p.runs.RevokeShare(c.Request().Context(), rowID(c.Param("link")))))
}

const sharedRoute = "/" + templates.SharedPrefix + ":token"

// routeShared lists all that a link opens. Its runs come from the token alone.
func (p runPages) routeShared(e *echo.Echo) {
	e.GET(sharedRoute, p.withLink(p.show, p.showComparison))
	e.GET(sharedRoute+"/live", p.withLink(p.follow, nil))
	e.GET(sharedRoute+"/tables/:file", p.withLink(sendRunFile(p.tableFile), p.downloadComparison))
	e.GET(sharedRoute+"/spec.json", p.withLink(sendRunFile(specFile), nil))
	e.GET(sharedRoute+"/results.json", p.withLink(sendRunFile(p.resultsFile), nil))
}

// withLink serves a link to a run with one handler, and a link to a comparison
// with the other, if there is one.
func (p runPages) withLink(one func(echo.Context, record.Run) error, several func(echo.Context, []record.Run) error) echo.HandlerFunc {
	return func(c echo.Context) error {
		c.Response().Header().Set(echo.HeaderReferrerPolicy, "no-referrer")
		c.Response().Header().Set("X-Robots-Tag", "noindex")
		token := c.Param("token")
		runs, err := p.runs.Linked(c.Request().Context(), token)
		if err != nil {
			return err
		}
		return p.while(c, func(ctx context.Context) error {
			_, err := p.runs.Linked(ctx, token)
			return err
		}, func(c echo.Context) error {
			switch {
			case len(runs) == 1:
				return one(c, runs[0])
			case several == nil:
				return refusal.ErrNotFound
			}
			return several(c, runs)
		})
	}
}

// placeOf returns the page at a path, or under the link that the reader came by.
func placeOf(c echo.Context, path string) templates.Place {
	if strings.HasPrefix(c.Path(), sharedRoute) {
		path = templates.SharedPrefix + c.Param("token")
	}
	return templates.Place{Path: path, Query: c.QueryParams()}
}
