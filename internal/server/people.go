package server

import (
	"errors"
	"net/http"
	"strconv"

	"github.com/a-h/templ"
	"github.com/labstack/echo/v4"

	"credence/internal/auth"
	"credence/internal/person"
	"credence/internal/refusal"
	"credence/internal/stale"
	"credence/web/templates"
)

// peoplePages lets people sign in, and keep their accounts.
type peoplePages struct {
	common
	auth       *auth.Service
	cookieName string
}

func (p peoplePages) route(e *echo.Echo) {
	p.routeSignIn(e)
	e.GET("/people", func(c echo.Context) error { return p.showPeople(c, person.Invitation{}, nil) })
	e.POST("/people/:person", p.changeAccess, smallForm, explainInForm)
	e.POST("/people/:person/password-link", func(c echo.Context) error {
		link, err := p.auth.PasswordLink(c.Request().Context(), siteURL(c.Request().Context()), rowID(c, "person"))
		return p.showPeople(c, link, err)
	}, explainInForm)
	e.POST("/invitations", func(c echo.Context) error {
		link, err := p.auth.Invite(c.Request().Context(), siteURL(c.Request().Context()), c.FormValue("name"), person.Role(c.FormValue("role")))
		return p.showPeople(c, link, err)
	}, smallForm, explainInForm)
	e.POST("/invitations/:invitation/revoke", func(c echo.Context) error {
		if err := p.auth.DeleteInvitation(c.Request().Context(), rowID(c, "invitation")); failedToRevoke(err) {
			return err
		}
		return p.redirect(c, "people")
	})

	e.GET("/account", func(c echo.Context) error { return p.showAccount(c, "", nil) })
	e.POST("/account/name", p.changeName, smallForm, explainInForm)
	e.POST("/account/password", p.changePassword, smallForm)
	e.POST("/account/tokens", func(c echo.Context) error {
		token, err := p.auth.CreateToken(c.Request().Context(), userOf(c).ID, c.FormValue("name"))
		if err != nil {
			return err
		}
		return p.showAccount(c, token.Secret, nil)
	}, smallForm, explainInForm)
	e.POST("/account/tokens/:token/revoke", func(c echo.Context) error {
		if err := p.auth.DeleteToken(c.Request().Context(), userOf(c).ID, rowID(c, "token")); failedToRevoke(err) {
			return err
		}
		return p.redirect(c, "account")
	})
}

// failedToRevoke lets a page revoke what has been revoked since it was loaded.
func failedToRevoke(err error) bool { return err != nil && !errors.Is(err, refusal.ErrNotFound) }

// rowID returns a number in the path, or 0, which no row has.
func rowID(c echo.Context, param string) int64 {
	id, _ := strconv.ParseInt(c.Param(param), 10, 64)
	return id
}

// showPeople shows the link that a form made, if any, unless making it failed.
func (p peoplePages) showPeople(c echo.Context, link person.Invitation, err error) error {
	if err != nil {
		return err
	}
	view := templates.PeopleView{New: link}
	if view.Accounts, err = p.auth.Accounts(c.Request().Context()); err != nil {
		return err
	}
	if view.Invitations, err = p.auth.Invitations(c.Request().Context()); err != nil {
		return err
	}
	return render(c, http.StatusOK, templates.People(p.site(c), view))
}

func (p peoplePages) changeAccess(c echo.Context) error {
	id := rowID(c, "person")
	edit, err := editOf(c, person.Access{Role: person.Role(c.FormValue("role")), Disabled: c.FormValue("disabled") == "true"})
	if err != nil {
		return err
	}
	if err := p.auth.SetAccess(c.Request().Context(), id, edit); err != nil {
		return err
	}
	if id == userOf(c).ID {
		return p.leadTo(c, "account") // The people page may be closed to them now.
	}
	return p.leadTo(c, "people")
}

// showAccount shows the token that a form made, or why the form was refused.
func (p peoplePages) showAccount(c echo.Context, secret string, refused error) (err error) {
	view := templates.AccountView{Saved: c.QueryParam("saved")}
	if view.Account, err = p.auth.Account(c.Request().Context(), userOf(c).ID); err != nil {
		return err
	}
	if view.Tokens, err = p.auth.Tokens(c.Request().Context(), view.ID); err != nil {
		return err
	}
	view.NewSecret = secret
	return renderOutcome(c, refused, func(problem string) templ.Component { return templates.Account(p.site(c), view, problem) })
}

func (p peoplePages) changeName(c echo.Context) error {
	edit, err := editOf(c, stale.Name{Name: c.FormValue("name")})
	if err != nil {
		return err
	}
	if err := p.auth.Rename(c.Request().Context(), userOf(c), edit); err != nil {
		return err
	}
	return p.leadTo(c, "account?saved=name")
}

func (p peoplePages) changePassword(c echo.Context) error {
	session, err := p.auth.ChangePassword(c.Request().Context(), userOf(c), c.FormValue("current"), c.FormValue("password"), c.RealIP())
	if err != nil {
		return p.showAccount(c, "", err)
	}
	return p.enter(c, session, "account?saved=password")
}
