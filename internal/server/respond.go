package server

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"slices"
	"strings"

	"github.com/a-h/templ"
	"github.com/labstack/echo/v4"

	"credence/internal/auth"
	"credence/internal/db"
	"credence/internal/experiment"
	"credence/internal/jobs"
	"credence/internal/person"
	"credence/internal/record"
	"credence/internal/refusal"
	"credence/internal/report"
	"credence/internal/stale"
	"credence/web/templates"
)

var siteLinks = []templates.Link{
	{Label: "New run", URL: "new"},
	{Label: "Runs", URL: "runs"},
	{Label: "Workbench", URL: "graphs"},
	{Label: "Data sets", URL: "datasets"},
	{Label: "Detectors", URL: "detectors"},
	{Label: "Calculator", URL: templates.CalculatorPath},
	{Label: "Workers", URL: "workers"},
	{Label: "People", URL: "people"},
}

func (s *server) site(c echo.Context) templates.Site {
	links := slices.DeleteFunc(slices.Clone(siteLinks), func(link templates.Link) bool {
		return !person.Has(c.Request().Context(), neededRole(http.MethodGet, "/"+link.URL))
	})
	return templates.Site{Base: s.base, Links: links, Here: strings.TrimLeft(c.Request().URL.RequestURI(), "/"), SignedIn: userOf(c).ID != 0}
}

func render(c echo.Context, status int, component templ.Component) error {
	html, err := templ.ToGoHTML(c.Request().Context(), component)
	if err != nil {
		return err
	}
	return c.HTML(status, string(html))
}

// redirect leads to a path relative to the site's base.
func (s *server) redirect(c echo.Context, path string) error {
	return c.Redirect(http.StatusSeeOther, s.base+path)
}

type apiError struct {
	Error    string              `json:"error"`
	Problems experiment.Problems `json:"problems,omitempty"`
}

// explain returns an error's status, and a message that is safe to show.
func explain(err error) (int, string) {
	if binned, ok := errors.AsType[record.BinnedError](err); ok {
		return http.StatusGone, binned.Error()
	}
	if problems, ok := errors.AsType[experiment.Problems](err); ok {
		return http.StatusUnprocessableEntity, problems.ForPage()
	}
	if reason, refused := refusal.Reason(err); refused {
		return http.StatusUnprocessableEntity, reason
	}
	if conflict, ok := errors.AsType[*stale.Conflict](err); ok {
		return http.StatusConflict, conflict.Error()
	}
	if denial, ok := errors.AsType[auth.Refusal](err); ok {
		return refusalStatus(denial), denial.Error()
	}
	if known, ok := errors.AsType[*echo.HTTPError](err); ok && !errors.Is(known, echo.ErrNotFound) {
		return known.Code, fmt.Sprint(known.Message)
	}
	switch {
	case errors.Is(err, db.ErrNotFound), errors.Is(err, report.ErrNoTable), errors.Is(err, echo.ErrNotFound):
		return http.StatusNotFound, "There is nothing at this address."
	case errors.Is(err, db.ErrNameTaken), errors.Is(err, db.ErrStale):
		return http.StatusConflict, err.Error()
	case errors.Is(err, db.ErrBadName), errors.Is(err, db.ErrBadTags), errors.Is(err, db.ErrLongRemarks), errors.Is(err, db.ErrBadSort), errors.Is(err, db.ErrLongSearch):
		return http.StatusUnprocessableEntity, err.Error()
	case db.IsDiskFull(err):
		return http.StatusInsufficientStorage, "The server's disk is full or cannot be written to, so this was not stored. Nothing else is lost. Make room there, and try again."
	case errors.Is(err, jobs.ErrInputTooLarge):
		return http.StatusRequestEntityTooLarge, err.Error()
	}
	return http.StatusInternalServerError, "Something went wrong on the server; its log says what."
}

var errorTitles = map[int]string{
	http.StatusForbidden: "Not allowed", http.StatusNotFound: "Not found", http.StatusGone: "No longer here",
	http.StatusRequestEntityTooLarge: "Too large", http.StatusTooManyRequests: "Too many tries", http.StatusInsufficientStorage: "The disk is full",
}

func (s *server) showError(err error, c echo.Context) {
	err = orLapse(c, err)
	status, message := explain(err)
	binned, isBinned := errors.AsType[record.BinnedError](err)
	if status >= http.StatusInternalServerError && !errors.Is(err, context.Canceled) {
		slog.Error("a request failed", "method", c.Request().Method, "route", c.Path(), "error", err)
	}
	switch {
	case c.Response().Committed:
	case isAPI(c):
		problems, ok := errors.AsType[experiment.Problems](err)
		if ok {
			message = problems.Error()
		}
		_ = c.JSON(status, apiError{message, problems})
	case c.Request().Header.Get("HX-Request") != "":
		_ = c.String(status, message)
	case isBinned:
		_ = render(c, status, templates.Binned(s.site(c), binned))
	case status == http.StatusUnauthorized:
		_ = render(c, status, s.signInPage(c, err))
	default:
		_ = render(c, status, templates.Message(s.site(c), cmp.Or(errorTitles[status], "That did not work"), message))
	}
}

// explainInForm shows a user's fault in the form that holds the sender, which
// keeps what was typed.
func explainInForm(next echo.HandlerFunc) echo.HandlerFunc {
	return func(c echo.Context) error {
		err := next(c)
		if err == nil || c.Request().Header.Get("HX-Request") == "" {
			return err
		}
		status, message := explain(orLapse(c, err))
		if status >= http.StatusInternalServerError {
			return err
		}
		target := "find .problem"
		// Of the senders, only a form's Remove button has a name.
		if c.Request().Header.Get("HX-Trigger-Name") != "" {
			target = "next .problem"
		}
		c.Response().Header().Set("HX-Retarget", target)
		if conflict, ok := errors.AsType[*stale.Conflict](err); ok {
			c.Response().Header().Set("HX-Reswap", "innerHTML")
			c.Response().Header().Set("HX-Reselect", ".conflict")
			return render(c, http.StatusOK, templates.Conflict(conflict))
		}
		c.Response().Header().Set("HX-Reswap", "textContent")
		return c.String(http.StatusOK, "Not saved: "+message)
	}
}
