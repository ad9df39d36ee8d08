package server

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"

	"github.com/labstack/echo/v4"

	"credence/internal/lists"
	"credence/internal/record"
	"credence/internal/refusal"
	"credence/internal/stale"
	"credence/web/templates"
)

// answers gives each code its status, and the title of its page.
var answers = map[refusal.Code]struct {
	status int
	title  string
}{
	refusal.Invalid:   {status: http.StatusUnprocessableEntity},
	refusal.Malformed: {status: http.StatusBadRequest},
	refusal.SignIn:    {status: http.StatusUnauthorized},
	refusal.Conflict:  {status: http.StatusConflict},
	refusal.Forbidden: {http.StatusForbidden, "Not allowed"},
	refusal.NotFound:  {http.StatusNotFound, "Not found"},
	refusal.Gone:      {http.StatusGone, "No longer here"},
	refusal.TooLarge:  {http.StatusRequestEntityTooLarge, "Too large"},
	refusal.TooMany:   {http.StatusTooManyRequests, "Too many tries"},
	refusal.NoRoom:    {http.StatusInsufficientStorage, "The disk is full"},
}

var errDiskFull = refusal.NoRoom.Errorf(
	"The server's disk is full or cannot be written to, so this was not stored. Nothing else is lost. Make room there, and try again.")

// fault is what a sender is told of an error. Its JSON is the API's answer.
type fault struct {
	Code     refusal.Code `json:"code,omitempty" doc:"The kind of fault, if it is the sender's to mend" example:"invalid"`
	Message  string       `json:"error"`
	Problems []problem    `json:"problems,omitempty"`
	status   int
	// forPage names fields as a form does.
	forPage string
}

type problem struct {
	Field   string `json:"field,omitempty"`
	Message string `json:"message"`
}

func (f fault) Error() string  { return f.Message }
func (f fault) GetStatus() int { return f.status }

// explain returns what is safe to show of an error.
func explain(err error) fault {
	switch {
	case refusal.IsDiskFull(err):
		err = errDiskFull
	case errors.Is(err, echo.ErrNotFound):
		err = refusal.ErrNotFound
	}
	if list := refusal.All(err); list != nil {
		told := fault{Code: list[0].Code, Message: list.Error(), status: answers[list[0].Code].status, forPage: list.ForPage()}
		if told.Code == refusal.Invalid {
			told.Problems = lists.Map(list, func(e *refusal.Error) problem { return problem{e.Field, e.Message()} })
		}
		return told
	}
	status, message := http.StatusInternalServerError, "Something went wrong on the server; its log says what."
	if routing, ok := errors.AsType[*echo.HTTPError](err); ok {
		status, message = routing.Code, fmt.Sprint(routing.Message)
	}
	return fault{Message: message, status: status, forPage: message}
}

// faultOf explains why a request failed, and logs what is not the sender's to mend.
func faultOf(c echo.Context, err error) fault {
	err = orLapse(c, err)
	told := explain(err)
	senderLeft := errors.Is(err, context.Canceled) || c.Response().Committed && c.Request().Context().Err() != nil
	if told.status >= http.StatusInternalServerError && !senderLeft {
		slog.Error("a request failed", "method", c.Request().Method, "route", c.Path(), "error", err)
	}
	return told
}

// showError answers a request that failed, with the sign-in page if that would help.
func (p peoplePages) showError(err error, c echo.Context) {
	err = orLapse(c, err)
	told := faultOf(c, err)
	status, message := told.status, told.forPage
	binned, isBinned := errors.AsType[record.BinnedError](err)
	switch {
	case c.Response().Committed && c.Response().Status == http.StatusOK:
		cutOff(c.Response().Writer)
	case c.Response().Committed:
	case isAPI(c):
		_ = c.JSON(status, told)
	case byHtmx(c):
		_ = c.String(status, message)
	case isBinned:
		_ = renderAs(c, status, templates.Binned(p.site(c), binned))
	case status == http.StatusUnauthorized:
		_ = renderAs(c, status, p.signInPage(c, err))
	default:
		_ = renderAs(c, status, templates.Message(p.site(c), cmp.Or(answers[told.Code].title, "That did not work"), message))
	}
}

// explainInForm shows a user's fault in the form that holds the sender, which
// keeps what was typed.
func explainInForm(next echo.HandlerFunc) echo.HandlerFunc {
	return func(c echo.Context) error {
		err := next(c)
		if err == nil || !byHtmx(c) {
			return err
		}
		told := explain(orLapse(c, err))
		if told.status >= http.StatusInternalServerError {
			return err
		}
		target := "find .problem"
		// Of the senders, only a form's further buttons, such as Delete, have a name.
		if c.Request().Header.Get("HX-Trigger-Name") != "" {
			target = "next .problem"
		}
		c.Response().Header().Set("HX-Retarget", target)
		if conflict, ok := errors.AsType[*stale.Conflict](err); ok {
			c.Response().Header().Set("HX-Reswap", "innerHTML")
			c.Response().Header().Set("HX-Reselect", ".conflict")
			return render(c, templates.Conflict(conflict), nil)
		}
		c.Response().Header().Set("HX-Reswap", "textContent")
		return c.String(http.StatusOK, "Not saved: "+told.forPage)
	}
}
