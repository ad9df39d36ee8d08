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
	"credence/internal/db"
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
	DB      *db.DB
	Library *library.Service
	Runs    *runs.Service
	Runner  *jobs.Runner
	Auth    *auth.Service
	// BasePath is the path under which a proxy shows the site, or empty.
	BasePath string
	// Instance tells this server's cookie from that of another on the same host.
	Instance string
	// Proxies are those whose X-Forwarded-For is believed.
	Proxies []netip.Prefix
}

type server struct {
	Config
	common
	api      huma.API
	graphs   *workbench.Library
	monitors *monitor.Monitors
	people   peoplePages
	metrics  metrics
}

// Plot styles its SVG inline, and Graphviz is WebAssembly.
const contentSecurityPolicy = "default-src 'self'; script-src 'self' 'wasm-unsafe-eval'; style-src 'self' 'unsafe-inline'; " +
	"img-src 'self' data:; base-uri 'self'; form-action 'self'; frame-ancestors 'none'"

// New returns the whole site, and a function that ends its work in the background.
func New(config Config) (site http.Handler, stop func()) {
	s := &server{Config: config, common: common{BaseOf(config.BasePath), config.Auth.Withdrawn, new(atomic.Int64)}}
	s.people = peoplePages{s.common, config.Auth, "credence_" + config.Instance}
	s.graphs = workbench.NewLibrary(config.Library)
	s.monitors = monitor.New(config.DB, config.Runner.Blobs, s.graphs)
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
	s.startAPI(e)
	s.route(e)
	return e, s.monitors.Close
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

func (s *server) route(e *echo.Echo) {
	e.GET("/healthz", func(c echo.Context) error { return c.String(http.StatusOK, "ok\n") })
	e.GET("/"+static.Prefix()+"*", echo.StaticDirectoryHandler(static.Files, false), cacheForEver)
	s.people.route(e)
	peopleAPI{s.Auth}.route(s.api)
	runs := runPages{s.common, s.Runs, memo.New[audience, *feed](64)}
	runs.route(e, s.api)
	workerPages{s.common, s.Runs, s.Runner}.route(e, s.api)
	routeSpecAPI(s.api)
	s.routeCalculator(e, s.api)
	s.metrics = routeMetrics(e, s.Runner, s.viewers)

	formPages{s.common, s.Runs, s.Library}.route(e)

	shelves := shelfPages{s.common, s.Library}
	shelves.route(e, s.api)
	binPages{shelves, s.Runs, s.monitors}.route(e, s.api)
	datasetPages{shelves, datasets.New(s.Library)}.route(e, s.api)
	graphPages{shelves, s.graphs, workbench.NewNVD(s.Library), s.monitors}.route(e, s.api)

	watchPages{common: s.common, monitors: s.monitors, library: s.Library, runs: s.Runs}.route(e, s.api)
}

func cacheForEver(next echo.HandlerFunc) echo.HandlerFunc {
	return func(c echo.Context) error {
		c.Response().Header().Set(echo.HeaderCacheControl, "public, max-age=31536000, immutable")
		return next(c)
	}
}
