package server

import (
	"cmp"
	"fmt"
	"log/slog"
	"net/http"
	"slices"
	"strconv"
	"sync/atomic"
	"time"

	"github.com/labstack/echo/v4"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"credence/internal/jobs"
)

var usualMethods = []string{http.MethodGet, http.MethodHead, http.MethodPost, http.MethodPut, http.MethodPatch, http.MethodDelete}

// withStack turns a handler's panic into an error, which is logged as any other.
func withStack(_ echo.Context, cause error, stack []byte) error {
	return fmt.Errorf("panic: %w\n%s", cause, stack)
}

// observer logs and counts each request by its route's pattern. Its path, query
// and headers stay out, as any of them may hold a token.
func observer(metrics promauto.Factory) echo.MiddlewareFunc {
	requests := metrics.NewCounterVec(prometheus.CounterOpts{Name: "http_requests_total", Help: "Requests answered."}, []string{"method", "route", "status"})
	timing := prometheus.HistogramOpts{Name: "http_request_duration_seconds", Help: "Time to answer, without websockets."}
	durations := metrics.NewHistogramVec(timing, []string{"route"})
	return func(next echo.HandlerFunc) echo.HandlerFunc {
		return func(c echo.Context) error {
			started := time.Now()
			if err := next(c); err != nil {
				c.Error(err)
			}
			took, status := time.Since(started), c.Response().Status
			method, route := c.Request().Method, cmp.Or(c.Path(), "unknown")
			if !slices.Contains(usualMethods, method) {
				method = "other" // a client must not be able to invent labels
			}
			requests.WithLabelValues(method, route, strconv.Itoa(status)).Inc()
			if status != http.StatusSwitchingProtocols {
				durations.WithLabelValues(route).Observe(took.Seconds())
			}
			level := slog.LevelInfo
			if method == http.MethodGet && status < http.StatusBadRequest {
				level = slog.LevelDebug
			}
			slog.Log(c.Request().Context(), level, "request", "method", method, "route", route, "status", status, "seconds", took.Round(time.Microsecond).Seconds())
			return nil
		}
	}
}

// routeMetrics serves what Prometheus reads at /metrics, and returns the factory of further metrics.
func routeMetrics(e *echo.Echo, runner *jobs.Runner, viewers *atomic.Int64) promauto.Factory {
	registry := prometheus.NewRegistry()
	registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	e.GET("/metrics", echo.WrapHandler(promhttp.HandlerFor(registry, promhttp.HandlerOpts{})))
	factory := promauto.With(prometheus.WrapRegistererWithPrefix("credence_", registry))
	counter := func(name, help string, read func() float64) {
		factory.NewCounterFunc(prometheus.CounterOpts{Name: name, Help: help}, read)
	}
	gauge := func(name, help string, read func() float64) {
		factory.NewGaugeFunc(prometheus.GaugeOpts{Name: name, Help: help}, read)
	}

	counter("trials_finished_total", "Trials stored, the failed ones included.", func() float64 { return float64(runner.Health().Finished) })
	counter("trials_failed_total", "Trials that ended in an error.", func() float64 { return float64(runner.Health().Failed) })
	gauge("websocket_viewers", "Pages that are following live.", func() float64 { return float64(viewers.Load()) })
	gauge("trials_waiting", "Trials not yet handed to a worker.", func() float64 { return float64(runner.Health().Waiting) })
	gauge("storage_stalled", "1 while results cannot be stored.", func() float64 {
		if runner.Health().Stalled {
			return 1
		}
		return 0
	})
	gauge("workers", "Workers connected, the server's own included.", func() float64 { return float64(len(runner.Workers())) })
	gauge("worker_slots", "Trials that can run at once.", func() (slots float64) {
		for _, worker := range runner.Workers() {
			slots += float64(worker.Slots)
		}
		return slots
	})
	return factory
}
