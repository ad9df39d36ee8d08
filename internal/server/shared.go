package server

import (
	"context"
	"errors"
	"strings"

	"github.com/labstack/echo/v4"

	"credence/internal/record"
	"credence/internal/refusal"
	"credence/web/templates"
)

const sharedRoute = "/" + templates.SharedPrefix + ":token"

var errNoLink = refusal.NotFound.Errorf("This link does not work: it is mistyped or revoked, or its run was deleted.")

// routeShared lists all that a link opens. Its runs come from the token alone.
func (s *server) routeShared(e *echo.Echo) {
	e.GET(sharedRoute, s.withLink(s.showRun, s.showComparison))
	e.GET(sharedRoute+"/live", s.withLink(s.streamRun, nil))
	e.GET(sharedRoute+"/tables/:file", s.withLink(s.downloadTable, s.downloadComparison))
	e.GET(sharedRoute+"/spec.json", s.withLink(s.downloadSpec, nil))
	e.GET(sharedRoute+"/results.json", s.withLink(s.downloadResults, nil))
}

// withLink serves a link to a run with one handler, and a link to a comparison
// with the other, if there is one.
func (s *server) withLink(one func(echo.Context, record.Run) error, several func(echo.Context, []record.Run) error) echo.HandlerFunc {
	return func(c echo.Context) error {
		c.Response().Header().Set(echo.HeaderReferrerPolicy, "no-referrer")
		c.Response().Header().Set("X-Robots-Tag", "noindex")
		token := c.Param("token")
		runs, err := s.linkedRuns(c.Request().Context(), token)
		if err != nil {
			return err
		}
		return s.while(c, func(ctx context.Context) error {
			_, err := s.linkedRuns(ctx, token)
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

func (s *server) linkedRuns(ctx context.Context, token string) ([]record.Run, error) {
	share, err := s.DB.Share(ctx, token)
	if errors.Is(err, refusal.ErrNotFound) || share.Stopped != "" {
		return nil, errNoLink
	}
	if err != nil {
		return nil, err
	}
	return s.runsToShare(ctx, share.Runs)
}

func (s *server) runsToShare(ctx context.Context, ids []string) (runs []record.Run, err error) {
	runs = make([]record.Run, len(ids))
	for i := 0; i < len(ids) && err == nil; i++ {
		runs[i], err = s.runOutsideBin(ctx, ids[i])
	}
	return runs, err
}

func isShared(c echo.Context) bool { return strings.HasPrefix(c.Path(), sharedRoute) }

// placeOf returns the page at a path, or under the link that the reader came by.
func placeOf(c echo.Context, path string) templates.Place {
	if isShared(c) {
		path = templates.SharedPrefix + c.Param("token")
	}
	return templates.Place{Path: path, Query: c.QueryParams()}
}
