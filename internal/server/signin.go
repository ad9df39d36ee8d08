package server

import (
	"errors"
	"net/http"
	"net/url"
	"strings"

	"github.com/a-h/templ"
	"github.com/labstack/echo/v4"
	"github.com/labstack/echo/v4/middleware"

	"credence/internal/auth"
	"credence/internal/person"
	"credence/web/templates"
)

var smallForm = middleware.BodyLimit("64K")

func (s *server) routeSignIn(e *echo.Echo) {
	e.GET("/signin", s.signInByLink)
	e.POST("/signin", s.signInByPassword, smallForm)
	e.POST("/signout", s.signOut)
	e.GET("/join", s.join)
	e.POST("/join", s.join, smallForm)
}

func (s *server) setCookie(c echo.Context, value string, seconds int) {
	c.SetCookie(&http.Cookie{
		Name: s.cookieName(), Value: value, Path: s.base, MaxAge: seconds,
		HttpOnly: true, SameSite: http.SameSiteLaxMode, Secure: c.Scheme() == "https",
	})
}

func (s *server) cookieName() string { return "credence_" + s.Instance }

func (s *server) session(c echo.Context) string {
	cookie, err := c.Cookie(s.cookieName())
	if err != nil {
		return ""
	}
	return cookie.Value
}

// enter gives the browser a session, and leads it to a page of this site.
func (s *server) enter(c echo.Context, session, page string) error {
	s.setCookie(c, session, int(auth.SessionLifetime.Seconds()))
	// Browsers read a second slash or backslash as the start of a host, and skip
	// the control characters that Parse refuses.
	page = strings.TrimLeft(page, `/\`)
	if _, err := url.Parse(s.base + page); err != nil {
		page = ""
	}
	return s.redirect(c, page)
}

// renderOutcome shows a page after a form, with what the sender did wrong, if anything.
func renderOutcome(c echo.Context, err error, page func(problem string) templ.Component) error {
	if err == nil {
		return render(c, http.StatusOK, page(""))
	}
	told := explain(err)
	if told.status >= http.StatusInternalServerError {
		return err
	}
	return render(c, told.status, page(told.forPage))
}

// signInPage stands in for a page that needs a person, and then leads back to it.
func (s *server) signInPage(c echo.Context, err error) templ.Component {
	site, form := s.site(c), templates.SignInForm{}
	if !errors.Is(err, auth.ErrUnknown) {
		form.Problem = explain(err).forPage
	}
	if c.Request().Method == http.MethodGet && neededRole(http.MethodGet, c.Path()) != person.Anyone {
		form.Next = site.Here
	}
	return templates.SignIn(site, form)
}

func (s *server) signInByLink(c echo.Context) error {
	if !c.QueryParams().Has("token") {
		return auth.ErrUnknown
	}
	session, err := s.Auth.SignInOwner(c.Request().Context(), c.QueryParam("token"))
	if err != nil {
		return err
	}
	return s.enter(c, session, "")
}

func (s *server) signInByPassword(c echo.Context) error {
	name, next := c.FormValue("name"), c.FormValue("next")
	session, err := s.Auth.SignIn(c.Request().Context(), name, c.FormValue("password"), c.RealIP())
	if err == nil {
		return s.enter(c, session, next)
	}
	return renderOutcome(c, err, func(problem string) templ.Component {
		return templates.SignIn(s.site(c), templates.SignInForm{Name: name, Next: next, Problem: problem})
	})
}

func (s *server) signOut(c echo.Context) error {
	if err := s.Auth.SignOut(c.Request().Context(), s.session(c)); err != nil {
		return err
	}
	s.setCookie(c, "", -1)
	return s.redirect(c, "")
}

// join uses a link up only on POST, since chat programs fetch the links they see.
func (s *server) join(c echo.Context) error {
	ctx, token := c.Request().Context(), c.FormValue("token")
	invitation, err := s.Auth.Invitation(ctx, token)
	if err != nil {
		return err
	}
	name := invitation.Label
	if c.Request().Method == http.MethodPost {
		var session string
		name = c.FormValue("name")
		if session, err = s.Auth.Accept(ctx, invitation, name, c.FormValue("password")); err == nil {
			return s.enter(c, session, "")
		}
	}
	return renderOutcome(c, err, func(problem string) templ.Component {
		return templates.Join(s.site(c), templates.JoinForm{Invitation: invitation, Token: token, Name: name, Problem: problem})
	})
}
