package server

import (
	"context"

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
