package server

import (
	"context"
	"errors"
	"net/http"
	"strings"

	"github.com/labstack/echo/v4"

	"credence/internal/db"
	"credence/web/templates"
)

const sharedRoute = "/" + templates.SharedPrefix + ":token"

var errNoLink = echo.NewHTTPError(http.StatusNotFound, "This link does not work: it is mistyped or revoked, or its run was deleted.")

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
func (s *server) withLink(one func(echo.Context, db.Experiment) error, several func(echo.Context, []db.Experiment) error) echo.HandlerFunc {
	return func(c echo.Context) error {
		c.Response().Header().Set(echo.HeaderReferrerPolicy, "no-referrer")
		c.Response().Header().Set("X-Robots-Tag", "noindex")
		runs, err := s.linkedRuns(c)
		switch {
		case err != nil:
			return err
		case len(runs) == 1:
			return one(c, runs[0])
		case several == nil:
			return echo.ErrNotFound
		}
		return several(c, runs)
	}
}

func (s *server) linkedRuns(c echo.Context) (runs []db.Experiment, err error) {
	ctx := c.Request().Context()
	share, err := s.DB.Share(ctx, c.Param("token"))
	if err == nil {
		runs, err = s.runsToShare(ctx, share.Runs)
	}
	if errors.Is(err, db.ErrNotFound) {
		return nil, errNoLink
	}
	return runs, err
}

// runsToShare returns the named runs, or db.ErrNotFound if one is gone or in the bin.
func (s *server) runsToShare(ctx context.Context, ids []string) (runs []db.Experiment, err error) {
	runs = make([]db.Experiment, len(ids))
	for i, id := range ids {
		if runs[i], err = s.DB.Experiment(ctx, id); err != nil {
			return nil, err
		}
		if runs[i].Binned {
			return nil, db.ErrNotFound
		}
	}
	return runs, nil
}

func isShared(c echo.Context) bool { return strings.HasPrefix(c.Path(), sharedRoute) }

// mayStillWatch checks again what let a websocket in: its link, or its sign-in.
func (s *server) mayStillWatch(c echo.Context) bool {
	if isShared(c) {
		_, err := s.linkedRuns(c)
		return err == nil
	}
	return s.authenticate(c) == nil
}

// placeOf returns the page at a path, or under the link that the reader came by.
func placeOf(c echo.Context, path string) templates.Place {
	if isShared(c) {
		path = templates.SharedPrefix + c.Param("token")
	}
	return templates.Place{Path: path, Query: c.QueryParams()}
}
