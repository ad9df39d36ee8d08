package server

import (
	"context"
	"net/url"

	"github.com/danielgtaylor/huma/v2"
	"github.com/labstack/echo/v4"

	"credence/internal/jobs"
	"credence/internal/person"
	"credence/internal/runs"
	"credence/internal/view"
	"credence/web/templates"
)

type workerPages struct {
	common
	runs   *runs.Service
	runner *jobs.Runner
}

func (p workerPages) route(e *echo.Echo, api huma.API) {
	e.GET("/workers", p.list)
	register(api, call{Route: "GET workers", ID: "list-workers", Summary: "List the workers, and what each runs"},
		func(ctx context.Context, _ *struct{}) (*reply[[]view.Worker], error) {
			return replyWith(p.runs.Workers(ctx))
		})
}

func (p workerPages) list(c echo.Context) error {
	workers, err := p.runs.Workers(c.Request().Context())
	var ticket string
	if userOf(c).Role == person.Admin {
		ticket = p.runner.Ticket((&url.URL{Host: c.Request().Host}).Hostname())
	}
	return render(c, templates.Workers(p.site(c), workers, p.runner.Listener != nil, ticket), err)
}
