// Package server serves the pages, the websockets and the API.
package server

import (
	"context"
	"net/http"
	"net/netip"
	"strings"
	"sync/atomic"

	"github.com/danielgtaylor/huma/v2"
	"github.com/labstack/echo/v4"
	"github.com/labstack/echo/v4/middleware"

	"credence/internal/auth"
	"credence/internal/datasets"
	"credence/internal/jobs"
	"credence/internal/library"
	"credence/internal/memo"
	"credence/internal/monitor"
	"credence/internal/runs"
	"credence/internal/workbench"
	"credence/web/static"
)

// Config is what the server stands on.
type Config struct {
	Auth     *auth.Service
	Runner   *jobs.Runner
	Runs     *runs.Service
	Library  *library.Service
	Datasets *datasets.Service
	Graphs   *workbench.Library
	NVD      *workbench.NVD
	Monitors *monitor.Monitors
	// BasePath is the path under which a proxy shows the site, or empty.
	BasePath string
	// Instance tells this server's cookie from that of another on the same host.
	Instance string
	// Proxies are those whose X-Forwarded-For is believed.
	Proxies []netip.Prefix
}

// server holds what the middleware needs.
type server struct {
	common
	people  peoplePages
	metrics metrics
}

// Plot styles its SVG inline, and Graphviz is WebAssembly.
const contentSecurityPolicy = "default-src 'self'; script-src 'self' 'wasm-unsafe-eval'; style-src 'self' 'unsafe-inline'; " +
	"img-src 'self' data:; base-uri 'self'; form-action 'self'; frame-ancestors 'none'"

// New returns the whole site.
func New(config Config) http.Handler {
	s := &server{common: common{BaseOf(config.BasePath), config.Auth.Withdrawn, new(atomic.Int64)}}
	s.people = peoplePages{s.common, config.Auth, "credence_" + config.Instance}
	e := echo.New()
	e.HTTPErrorHandler = s.showError
	e.IPExtractor = clientAddress(config.Proxies)
	e.Pre(s.stripBase)
	e.Use(
		s.observe,
		middleware.RecoverWithConfig(middleware.RecoverConfig{DisableStackAll: true, LogErrorFunc: withStack}),
		middleware.SecureWithConfig(middleware.SecureConfig{
			ContentTypeNosniff: "nosniff", ContentSecurityPolicy: contentSecurityPolicy, ReferrerPolicy: "same-origin",
		}),
		echo.WrapMiddleware(http.NewCrossOriginProtection().Handler),
		s.guard,
	)
	s.route(e, newAPI(e, s.base), config)
	return e
}

// BaseOf returns a base path with a slash at either end.
func BaseOf(path string) string {
	return strings.TrimSuffix("/"+strings.Trim(path, "/"), "/") + "/"
}

// stripBase serves a proxy that passes the base path on, and one that does not.
func (s *server) stripBase(next echo.HandlerFunc) echo.HandlerFunc {
	return func(c echo.Context) error {
		url := c.Request().URL
		if strings.HasPrefix(url.Path+"/", s.base) {
			url.Path, url.RawPath = "/"+url.Path[min(len(s.base), len(url.Path)):], ""
		}
		c.SetRequest(c.Request().WithContext(context.WithValue(c.Request().Context(), siteURLKey{}, c.Scheme()+"://"+c.Request().Host+s.base)))
		return next(c)
	}
}

func (s *server) route(e *echo.Echo, api huma.API, with Config) {
	e.GET("/healthz", func(c echo.Context) error { return c.String(http.StatusOK, "ok\n") })
	e.GET("/"+static.Prefix()+"*", echo.StaticDirectoryHandler(static.Files, false), cacheForEver)
	s.people.route(e)
	peopleAPI{with.Auth}.route(api)
	runs := runPages{s.common, with.Runs, memo.New[audience, *feed](64)}
	runs.route(e, api)
	workerPages{s.common, with.Runs, with.Runner}.route(e, api)
	routeSpecAPI(api)
	s.routeCalculator(e, api)
	s.metrics = routeMetrics(e, with.Runner, s.viewers)

	formPages{s.common, with.Runs, with.Library}.route(e)

	shelves := shelfPages{s.common, with.Library}
	shelves.route(e, api)
	binPages{shelves, with.Runs, with.Monitors}.route(e, api)
	datasetPages{shelves, with.Datasets}.route(e, api)
	graphPages{shelves, with.Graphs, with.NVD, with.Monitors}.route(e, api)

	watchPages{common: s.common, monitors: with.Monitors, library: with.Library, runs: with.Runs}.route(e, api)
}

func cacheForEver(next echo.HandlerFunc) echo.HandlerFunc {
	return func(c echo.Context) error {
		c.Response().Header().Set(echo.HeaderCacheControl, "public, max-age=31536000, immutable")
		return next(c)
	}
}
