package server

import (
	"errors"
	"net/http"

	"github.com/labstack/echo/v4"

	"credence/internal/calculator"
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
	if err != nil && !errors.As(err, &view.Problems) {
		return err
	}
	return render(c, http.StatusOK, templates.Calculator(s.site(c), view))
}

func downloadCalculation(c echo.Context) error {
	view, err := calculate(c)
	if err != nil {
		return echo.NewHTTPError(http.StatusUnprocessableEntity, err.Error())
	}
	return sendTable(c, templates.CalculatorPath, view.Place, view.Report.Table)
}
