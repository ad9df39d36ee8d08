package server

import (
	"context"
	"net/http"

	"github.com/danielgtaylor/huma/v2"
	"github.com/labstack/echo/v4"

	"credence/internal/calculator"
	"credence/internal/refusal"
	"credence/web/templates"
)

type calculation struct {
	Hypotheses string `query:"hypotheses" required:"true" example:"attack, normal"`
	Sources    string `query:"sources" required:"true" doc:"A line for each source" example:"Router: attack: 0.7, normal: 0.1"`
}

func calculate(c echo.Context) (view templates.CalculatorView, err error) {
	view.Place = templates.Place{Path: templates.CalculatorPath, Query: c.QueryParams()}
	view.Input = calculator.InputOf(view.Place.Query)
	view.Report, err = calculator.Report(view.Input)
	return view, err
}

func (s common) routeCalculator(e *echo.Echo, api huma.API) {
	e.GET("/calculator", s.showCalculator)
	e.GET("/calculator/tables/:file", downloadCalculation)
	register(api, call{Route: "GET calculator", ID: "calculate", Summary: "Combine mass functions by every rule"},
		func(_ context.Context, in *calculation) (*reply[apiReport], error) {
			page, err := calculator.Report(calculator.Input(*in))
			return replyWith(apiReportOf(page), err)
		})
}

func (s common) showCalculator(c echo.Context) error {
	view, err := calculate(c)
	if view.Problems = refusal.All(err); err != nil && view.Problems == nil {
		return err
	}
	return render(c, http.StatusOK, templates.Calculator(s.site(c), view))
}

func downloadCalculation(c echo.Context) error {
	view, err := calculate(c)
	if err != nil {
		return err
	}
	return sendTable(c, templates.CalculatorPath, view.Place, view.Report.Export)
}
