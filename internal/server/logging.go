package server

import (
	"cmp"
	"fmt"
	"log/slog"
	"net/http"
	"slices"
	"time"

	"github.com/labstack/echo/v4"
)

var usualMethods = []string{http.MethodGet, http.MethodHead, http.MethodPost, http.MethodPut, http.MethodPatch, http.MethodDelete}

// withStack turns a handler's panic into an error, which is logged as any other.
func withStack(_ echo.Context, cause error, stack []byte) error {
	return fmt.Errorf("panic: %w\n%s", cause, stack)
}

// observe logs and counts each request by its route's pattern. Its path, query
// and headers stay out, as any of them may hold a token.
func (s *server) observe(next echo.HandlerFunc) echo.HandlerFunc {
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
		s.metrics.countRequest(method, route, status, took)
		level := slog.LevelInfo
		if method == http.MethodGet && status < http.StatusBadRequest {
			level = slog.LevelDebug
		}
		slog.Log(c.Request().Context(), level, "request", "method", method, "route", route, "status", status, "seconds", took.Round(time.Microsecond).Seconds())
		return nil
	}
}
