package server

import (
	"net/http"

	"github.com/labstack/echo/v4"

	"credence/internal/calculator"
	"credence/internal/refusal"
	"credence/web/templates"
)

func calculate(c echo.Context) (view templates.CalculatorView, err error) {
	view.Place = templates.Place{Path: templates.CalculatorPath, Query: c.QueryParams()}
	view.Input = calculator.InputOf(view.Place.Query)
	view.Report, err = calculator.Report(view.Input)
	return view, err
}

func (s *server) showCalculator(c echo.Context) error {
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
