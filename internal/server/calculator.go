package server

import (
	"context"

	"github.com/danielgtaylor/huma/v2"
	"github.com/labstack/echo/v4"

	"credence/internal/calculator"
	"credence/internal/refusal"
	"credence/web/templates"
)

func (s common) routeCalculator(e *echo.Echo, api huma.API) {
	e.GET("/calculator", s.showCalculator)
	e.GET("/calculator/tables/:file", downloadCalculation)
	register(api, call{Route: "GET calculator", ID: "calculate", Summary: "Combine mass functions by every rule"},
		func(_ context.Context, in *calculator.Input) (*reply[apiReport], error) {
			page, err := calculator.Report(*in)
			return replyWith(apiReportOf(page), err)
		})
}

func (s common) showCalculator(c echo.Context) error {
	input := calculator.InputOf(c.QueryParams())
	page, err := calculator.Report(input)
	problems := refusal.All(err)
	if err != nil && problems == nil {
		return err
	}
	return render(c, templates.Calculator(s.site(c), placeOf(c, templates.CalculatorPath), input, page, problems), nil)
}

func downloadCalculation(c echo.Context) error {
	page, err := calculator.Report(calculator.InputOf(c.QueryParams()))
	return sendTable(c, templates.CalculatorPath, page.Export, err)
}
