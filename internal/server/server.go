// Package server serves the pages, the websockets and the API.
package server

import (
	"context"
	"net/http"
	"net/netip"
	"strings"
	"sync/atomic"

	"github.com/labstack/echo/v4"
	"github.com/labstack/echo/v4/middleware"

	"credence/internal/asking"
	"credence/internal/auth"
	"credence/internal/datasets"
	"credence/internal/intake"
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
	Monitors *monitor.Monitors
	// BasePath is the path under which a proxy shows the site, or empty.
	BasePath string
	// Instance tells this server's cookie from that of another on the same host.
	Instance string
	// Proxies are those whose X-Forwarded-For is believed.
	Proxies []netip.Prefix
}

// Plot styles its SVG inline, and Graphviz is WebAssembly.
const contentSecurityPolicy = "default-src 'self'; script-src 'self' 'wasm-unsafe-eval'; style-src 'self' 'unsafe-inline'; " +
	"img-src 'self' data:; base-uri 'self'; form-action 'self'; frame-ancestors 'none'"

// New returns the whole site.
func New(config Config) http.Handler {
	s := common{BaseOf(config.BasePath), config.Auth.Withdrawn, new(atomic.Int64)}
	people := peoplePages{s, config.Auth, "credence_" + config.Instance}
	e := echo.New()
	e.HTTPErrorHandler = people.showError
	e.IPExtractor = clientAddress(config.Proxies)
	e.Pre(s.stripBase)
	e.Use(
		observer(routeMetrics(e, config.Runner, s.viewers)),
		middleware.RecoverWithConfig(middleware.RecoverConfig{DisableStackAll: true, LogErrorFunc: withStack}),
		middleware.SecureWithConfig(middleware.SecureConfig{
			ContentTypeNosniff: "nosniff", ContentSecurityPolicy: contentSecurityPolicy, ReferrerPolicy: "same-origin",
		}),
		echo.WrapMiddleware(http.NewCrossOriginProtection().Handler),
		people.guard,
	)
	e.GET("/healthz", func(c echo.Context) error { return c.String(http.StatusOK, "ok\n") })
	e.GET("/"+static.Prefix()+"*", echo.StaticDirectoryHandler(static.Files, false), cacheForEver)

	api, shelves := newAPI(e, s.base), shelfPages{s, config.Library}
	people.route(e, api)
	runPages{s, config.Runs, memo.New[audience, *feed](64)}.route(e, api)
	workerPages{s, config.Runs, config.Runner}.route(e, api)
	routeSpecAPI(api)
	s.routeCalculator(e, api)
	forms := formPages{shelves, config.Runs}
	forms.route(e)
	homePages{forms, intake.New(config.Library), config.Datasets, config.Graphs}.route(e)
	shelves.route(e, api)
	binPages{shelves, config.Runs, config.Monitors}.route(e, api)
	datasetPages{shelves, config.Datasets}.route(e, api)
	graphPages{shelves, config.Graphs, config.Monitors, asking.NewService(config.Graphs.Network)}.route(e, api)
	watchPages{shelves, config.Monitors, config.Runs, memo.New[watchFrame, frame](16)}.route(e, api)
	return e
}

// BaseOf returns a base path with a slash at either end.
func BaseOf(path string) string {
	return strings.TrimSuffix("/"+strings.Trim(path, "/"), "/") + "/"
}

// stripBase serves a proxy that passes the base path on, and one that does not.
func (s common) stripBase(next echo.HandlerFunc) echo.HandlerFunc {
	return func(c echo.Context) error {
		url := c.Request().URL
		if strings.HasPrefix(url.Path+"/", s.base) {
			url.Path, url.RawPath = "/"+url.Path[min(len(s.base), len(url.Path)):], ""
		}
		c.SetRequest(c.Request().WithContext(context.WithValue(c.Request().Context(), siteURLKey{}, c.Scheme()+"://"+c.Request().Host+s.base)))
		return next(c)
	}
}

func cacheForEver(next echo.HandlerFunc) echo.HandlerFunc {
	return func(c echo.Context) error {
		c.Response().Header().Set(echo.HeaderCacheControl, "public, max-age=31536000, immutable")
		return next(c)
	}
}
