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

func (s *server) routePeople(e *echo.Echo) {
	peopleAPI{s.Auth}.route(s.api)
	e.GET("/people", func(c echo.Context) error { return s.showPeople(c, templates.PeopleView{}) })
	e.POST("/people/:person", s.changeAccess, smallForm, explainInForm)
	e.POST("/people/:person/password-link", func(c echo.Context) error {
		link, err := s.Auth.PasswordLink(c.Request().Context(), userOf(c), rowID(c, "person"))
		return s.showLink(c, link, err)
	}, explainInForm)
	e.POST("/invitations", func(c echo.Context) error {
		link, err := s.Auth.Invite(c.Request().Context(), userOf(c), c.FormValue("name"), person.Role(c.FormValue("role")))
		return s.showLink(c, link, err)
	}, smallForm, explainInForm)
	e.POST("/invitations/:invitation/revoke", func(c echo.Context) error {
		if err := s.DB.DeleteInvitation(c.Request().Context(), rowID(c, "invitation")); failedToRevoke(err) {
			return err
		}
		return s.redirect(c, "people")
	})

	e.GET("/account", func(c echo.Context) error { return s.showAccount(c, "", nil) })
	e.POST("/account/name", s.changeName, smallForm, explainInForm)
	e.POST("/account/password", s.changePassword, smallForm)
	e.POST("/account/tokens", func(c echo.Context) error {
		_, secret, err := s.Auth.CreateToken(c.Request().Context(), userOf(c), c.FormValue("name"))
		if err != nil {
			return err
		}
		return s.showAccount(c, secret, nil)
	}, smallForm, explainInForm)
	e.POST("/account/tokens/:token/revoke", func(c echo.Context) error {
		if err := s.DB.DeleteToken(c.Request().Context(), userOf(c).ID, rowID(c, "token")); failedToRevoke(err) {
			return err
		}
		return s.redirect(c, "account")
	})
}

// failedToRevoke lets a page revoke what has been revoked since it was loaded.
func failedToRevoke(err error) bool { return err != nil && !errors.Is(err, refusal.ErrNotFound) }

// rowID returns a number in the path, or 0, which no row has.
func rowID(c echo.Context, param string) int64 {
	id, _ := strconv.ParseInt(c.Param(param), 10, 64)
	return id
}

func (s *server) linkURL(c echo.Context, link auth.Link) string {
	return link.URL(c.Scheme() + "://" + c.Request().Host + s.base)
}

// showLink shows the link that a form made, unless making it failed.
func (s *server) showLink(c echo.Context, link auth.Link, err error) error {
	if err != nil {
		return err
	}
	return s.showPeople(c, templates.PeopleView{New: link.Invitation, NewURL: s.linkURL(c, link)})
}

func (s *server) showPeople(c echo.Context, view templates.PeopleView) (err error) {
	if view.Accounts, err = s.DB.Accounts(c.Request().Context()); err != nil {
		return err
	}
	if view.Invitations, err = s.DB.Invitations(c.Request().Context()); err != nil {
		return err
	}
	return render(c, http.StatusOK, templates.People(s.site(c), view))
}

func (s *server) changeAccess(c echo.Context) error {
	id := rowID(c, "person")
	edit, err := editOf(c, person.Access{Role: person.Role(c.FormValue("role")), Disabled: c.FormValue("disabled") == "true"})
	if err != nil {
		return err
	}
	if err := s.Auth.SetAccess(c.Request().Context(), id, edit); err != nil {
		return err
	}
	if id == userOf(c).ID {
		return s.leadTo(c, "account") // The people page may be closed to them now.
	}
	return s.leadTo(c, "people")
}

// showAccount shows the token that a form made, or why the form was refused.
func (s *server) showAccount(c echo.Context, secret string, refused error) (err error) {
	view := templates.AccountView{Saved: c.QueryParam("saved")}
	if view.Account, err = s.DB.Account(c.Request().Context(), userOf(c).ID); err != nil {
		return err
	}
	if view.Tokens, err = s.DB.Tokens(c.Request().Context(), view.ID); err != nil {
		return err
	}
	view.NewSecret = secret
	return renderOutcome(c, refused, func(problem string) templ.Component { return templates.Account(s.site(c), view, problem) })
}

func (s *server) changeName(c echo.Context) error {
	edit, err := editOf(c, stale.Name{Name: c.FormValue("name")})
	if err != nil {
		return err
	}
	if err := s.Auth.Rename(c.Request().Context(), userOf(c), edit); err != nil {
		return err
	}
	return s.leadTo(c, "account?saved=name")
}

func (s *server) changePassword(c echo.Context) error {
	session, err := s.Auth.ChangePassword(c.Request().Context(), userOf(c), c.FormValue("current"), c.FormValue("password"), c.RealIP())
	if err != nil {
		return s.showAccount(c, "", err)
	}
	return s.enter(c, session, "account?saved=password")
}
