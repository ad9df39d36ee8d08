package server

import (
	"cmp"
	"encoding/json"

	"github.com/labstack/echo/v4"

	"credence/internal/refusal"
	"credence/internal/stale"
	"credence/web/templates"
)

// baseOf returns the stored values that a form showed, or nil if it names none.
func baseOf[T any](c echo.Context) (base *T, err error) {
	shown := cmp.Or(c.FormValue(templates.OverruleField), c.FormValue(templates.BaseField), "null")
	if json.Unmarshal([]byte(shown), &base) != nil {
		return nil, refusal.Malformed.Errorf("The form could not be read; reload the page.")
	}
	return base, nil
}

// editOf pairs what a form sent with what it showed.
func editOf[T any](c echo.Context, sent T) stale.Edit[T] {
	base, err := baseOf[T](c)
	return stale.Edit[T]{Base: base, Sent: sent, Err: err}
}

func postedName(c echo.Context) stale.Edit[stale.Name] {
	return editOf(c, stale.Name{Name: c.FormValue("name")})
}
