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
	"credence/internal/db"
	"credence/internal/experiment"
	"credence/internal/jobs"
	"credence/internal/library"
	"credence/internal/memo"
	"credence/internal/monitor"
	"credence/internal/record"
	"credence/internal/workbench"
	"credence/web/static"
	"credence/web/templates"
)

// Config is what the server stands on.
type Config struct {
	DB      *db.DB
	Library *library.Service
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
	// Viewers of one state of a run share its results and its HTML.
	results *memo.Cache[string, experiment.Results]
	bodies  *memo.Cache[string, string]
	feeds   *memo.Cache[string, *feed]
	metrics metrics
}

// maxCachedCells bounds the results kept in memory: 512 MiB, at 32 bytes a cell.
const maxCachedCells = 16 << 20

// Plot styles its SVG inline, and Graphviz is WebAssembly.
const contentSecurityPolicy = "default-src 'self'; script-src 'self' 'wasm-unsafe-eval'; style-src 'self' 'unsafe-inline'; " +
	"img-src 'self' data:; base-uri 'self'; form-action 'self'; frame-ancestors 'none'"

// New returns the whole site, and a function that ends its work in the background.
func New(config Config) (site http.Handler, stop func()) {
	s := &server{Config: config, common: common{BaseOf(config.BasePath), config.DB.Withdrawn, new(atomic.Int64)}}
	s.results = memo.NewWeighed[string](24, maxCachedCells, func(r experiment.Results) int { return len(r.Table.Rows) * len(r.Table.Columns) })
	s.bodies, s.feeds = memo.New[string, string](64), memo.New[string, *feed](64)
	s.graphs = workbench.NewLibrary(config.DB, config.Library)
	s.monitors = monitor.NewMonitors(s.graphs)
	e := echo.New()
	e.HTTPErrorHandler = s.showError
	e.IPExtractor = clientAddress(config.Proxies)
	e.Pre(s.stripBase)
	e.Use(
		s.observe,
		middleware.RecoverWithConfig(middleware.RecoverConfig{DisableStackAll: true, LogErrorFunc: withStack}),
		middleware.SecureWithConfig(middleware.SecureConfig{ContentTypeNosniff: "nosniff", ContentSecurityPolicy: contentSecurityPolicy, ReferrerPolicy: "same-origin"}),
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
	s.routeSignIn(e)
	s.routePeople(e)

	e.GET("/", s.home)
	e.POST("/presets/:preset", s.runPreset)
	e.GET("/new", func(c echo.Context) error { return render(c, http.StatusOK, templates.Kinds(s.site(c))) })
	e.GET("/new/:kind", s.newForm)
	e.POST("/new/:kind", s.submitForm)
	e.POST("/new/:kind/count", s.countTrials)
	e.POST("/new/:kind/refill", s.refillForm)
	e.GET("/new/:kind/files/:field", s.fileField)
	e.POST("/new/:kind/files/:field", s.fileField)

	e.GET("/graphs/:graph", s.withGraph(s.askGraph))
	e.GET("/graphs/:graph/tables/:file", s.withGraph(s.downloadAnswer))

	s.routeRunList(e)
	s.routeBin(e)
	s.routeListAPI()
	e.GET("/runs/:id", s.withRun(s.showRun))
	e.GET("/runs/:id/live", s.withRun(s.streamRun))
	e.POST("/runs/:id/cancel", s.steer(s.Runner.Cancel))
	e.POST("/runs/:id/pause", s.steer(s.Runner.Pause))
	e.POST("/runs/:id/resume", s.steer(s.Runner.Resume))
	e.POST("/runs/:id/retry", s.steer(s.Runner.Retry))
	e.GET("/workers", s.listWorkers)
	e.POST("/runs/:id/keep/:keepsake", s.withRun(s.keepFromPage))
	e.GET("/detectors", s.listDetectors)
	e.GET("/detectors/:item/detector.json", s.downloadDetector)
	e.GET("/runs/:id/spec.json", s.withRun(s.downloadSpec))
	e.GET("/runs/:id/tables/:file", s.withRun(s.downloadTable))

	s.routeDatasets(e)
	s.routeGraphLibrary(e)
	s.routeWatch(e)
	s.routeShare(e)
	s.routeBundles(e)
	s.routeCompare(e)
	s.routeMetrics(e)

	e.GET("/calculator", s.showCalculator)
	e.GET("/calculator/tables/:file", downloadCalculation)

	s.routeAPI()
}

func cacheForEver(next echo.HandlerFunc) echo.HandlerFunc {
	return func(c echo.Context) error {
		c.Response().Header().Set(echo.HeaderCacheControl, "public, max-age=31536000, immutable")
		return next(c)
	}
}

func (s *server) withRun(handle func(echo.Context, record.Run) error) echo.HandlerFunc {
	return func(c echo.Context) error {
		run, err := s.runOutsideBin(c.Request().Context(), c.Param("id"))
		if err != nil {
			return err
		}
		return handle(c, run)
	}
}
