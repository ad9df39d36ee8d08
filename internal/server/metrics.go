package server

import (
	"net/http"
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

// metrics is what Prometheus reads at /metrics.
type metrics struct {
	requests  *prometheus.CounterVec
	durations *prometheus.HistogramVec
}

func routeMetrics(e *echo.Echo, runner *jobs.Runner, viewers *atomic.Int64) metrics {
	registry := prometheus.NewRegistry()
	registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	factory := promauto.With(prometheus.WrapRegistererWithPrefix("credence_", registry))
	factory.NewGaugeFunc(prometheus.GaugeOpts{Name: "websocket_viewers", Help: "Pages that are following live."},
		func() float64 { return float64(viewers.Load()) })
	registerRunner(factory, runner)
	e.GET("/metrics", echo.WrapHandler(promhttp.HandlerFor(registry, promhttp.HandlerOpts{})))
	requests := prometheus.CounterOpts{Name: "http_requests_total", Help: "Requests answered."}
	durations := prometheus.HistogramOpts{Name: "http_request_duration_seconds", Help: "Time to answer, without websockets."}
	return metrics{factory.NewCounterVec(requests, []string{"method", "route", "status"}), factory.NewHistogramVec(durations, []string{"route"})}
}

func registerRunner(factory promauto.Factory, runner *jobs.Runner) {
	factory.NewCounterFunc(prometheus.CounterOpts{Name: "trials_finished_total", Help: "Trials stored, the failed ones included."},
		func() float64 { return float64(runner.Health().Finished) })
	factory.NewCounterFunc(prometheus.CounterOpts{Name: "trials_failed_total", Help: "Trials that ended in an error."},
		func() float64 { return float64(runner.Health().Failed) })
	factory.NewGaugeFunc(prometheus.GaugeOpts{Name: "trials_waiting", Help: "Trials not yet handed to a worker."},
		func() float64 { return float64(runner.Health().Waiting) })
	factory.NewGaugeFunc(prometheus.GaugeOpts{Name: "storage_stalled", Help: "1 while results cannot be stored."}, func() float64 {
		if runner.Health().Stalled {
			return 1
		}
		return 0
	})
	factory.NewGaugeFunc(prometheus.GaugeOpts{Name: "workers", Help: "Workers connected, the server's own included."},
		func() float64 { return float64(len(runner.Workers())) })
	factory.NewGaugeFunc(prometheus.GaugeOpts{Name: "worker_slots", Help: "Trials that can run at once."}, func() (slots float64) {
		for _, worker := range runner.Workers() {
			slots += float64(worker.Slots)
		}
		return slots
	})
}

func (m metrics) countRequest(method, route string, status int, took time.Duration) {
	m.requests.WithLabelValues(method, route, strconv.Itoa(status)).Inc()
	if status != http.StatusSwitchingProtocols {
		m.durations.WithLabelValues(route).Observe(took.Seconds())
	}
}
