package server

import (
	"errors"

	"github.com/a-h/templ"
	"github.com/danielgtaylor/huma/v2"
	"github.com/labstack/echo/v4"

	"credence/internal/auth"
	"credence/internal/person"
	"credence/internal/refusal"
	"credence/web/templates"
)

// peoplePages lets people sign in, and keep their accounts.
type peoplePages struct {
	common
	auth       *auth.Service
	cookieName string
}

func (p peoplePages) route(e *echo.Echo, api huma.API) {
	p.routeAPI(api)
	p.routeSignIn(e)
	e.GET("/people", func(c echo.Context) error { return p.showPeople(c, person.Invitation{}, nil) })
	e.POST("/people/:person", p.changeAccess, smallForm, explainInForm)
	e.POST("/people/:person/password-link", func(c echo.Context) error {
		link, err := p.auth.PasswordLink(c.Request().Context(), siteURL(c.Request().Context()), rowID(c.Param("person")))
		return p.showPeople(c, link, err)
	}, explainInForm)
	e.POST("/invitations", func(c echo.Context) error {
		link, err := p.auth.Invite(c.Request().Context(), siteURL(c.Request().Context()), c.FormValue("name"), person.Role(c.FormValue("role")))
		return p.showPeople(c, link, err)
	}, smallForm, explainInForm)
	e.POST("/invitations/:invitation/revoke", func(c echo.Context) error {
		return p.redirect(c, "people", unlessRevoked(p.auth.DeleteInvitation(c.Request().Context(), rowID(c.Param("invitation")))))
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
		return p.redirect(c, "account", unlessRevoked(p.auth.DeleteToken(c.Request().Context(), userOf(c).ID, rowID(c.Param("token")))))
	})
}

// unlessRevoked lets a page revoke what has been revoked since it was loaded.
func unlessRevoked(err error) error {
	if errors.Is(err, refusal.ErrNotFound) {
		return nil
	}
	return err
}

// showPeople shows the link that a form made, if any, unless making it failed.
func (p peoplePages) showPeople(c echo.Context, link person.Invitation, err error) error {
	if err != nil {
		return err
	}
	accounts, err := p.auth.Accounts(c.Request().Context())
	if err != nil {
		return err
	}
	invitations, err := p.auth.Invitations(c.Request().Context())
	return render(c, templates.People(p.site(c), accounts, invitations, link), err)
}

func (p peoplePages) changeAccess(c echo.Context) error {
	id := rowID(c.Param("person"))
	edit := editOf(c, person.Access{Role: person.Role(c.FormValue("role")), Disabled: c.FormValue("disabled") == "true"})
	err := p.auth.SetAccess(c.Request().Context(), id, edit)
	if id == userOf(c).ID {
		return p.leadTo(c, "account", err) // The people page may be closed to them now.
	}
	return p.leadTo(c, "people", err)
}

// showAccount shows the token that a form made, or why the form was refused.
func (p peoplePages) showAccount(c echo.Context, secret string, refused error) (err error) {
	view := templates.AccountView{NewSecret: secret, Saved: c.QueryParam("saved")}
	if view.Account, err = p.auth.Account(c.Request().Context(), userOf(c).ID); err != nil {
		return err
	}
	if view.Tokens, err = p.auth.Tokens(c.Request().Context(), view.ID); err != nil {
		return err
	}
	return renderOutcome(c, refused, func(problem string) templ.Component { return templates.Account(p.site(c), view, problem) })
}

func (p peoplePages) changeName(c echo.Context) error {
	return p.leadTo(c, "account?saved=name", p.auth.Rename(c.Request().Context(), userOf(c), postedName(c)))
}

func (p peoplePages) changePassword(c echo.Context) error {
	session, err := p.auth.ChangePassword(c.Request().Context(), userOf(c), c.FormValue("current"), c.FormValue("password"), c.RealIP())
	if err != nil {
		return p.showAccount(c, "", err)
	}
	return p.enter(c, session, "account?saved=password")
}
