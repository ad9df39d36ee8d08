package server

import (
	"context"
	"strings"

	"github.com/labstack/echo/v4"

	"credence/internal/record"
	"credence/internal/refusal"
	"credence/web/templates"
)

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

func isShared(c echo.Context) bool { return strings.HasPrefix(c.Path(), sharedRoute) }

// placeOf returns the page at a path, or under the link that the reader came by.
func placeOf(c echo.Context, path string) templates.Place {
	if isShared(c) {
		path = templates.SharedPrefix + c.Param("token")
	}
	return templates.Place{Path: path, Query: c.QueryParams()}
}
