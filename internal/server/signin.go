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

func (p peoplePages) routeSignIn(e *echo.Echo) {
	e.GET("/signin", p.signInByLink)
	e.POST("/signin", p.signInByPassword, smallForm)
	e.POST("/signout", p.signOut)
	e.GET("/join", p.join)
	e.POST("/join", p.join, smallForm)
}

func (p peoplePages) setCookie(c echo.Context, value string, seconds int) {
	c.SetCookie(&http.Cookie{
		Name: p.cookieName, Value: value, Path: p.base, MaxAge: seconds,
		HttpOnly: true, SameSite: http.SameSiteLaxMode, Secure: c.Scheme() == "https",
	})
}

func (p peoplePages) session(c echo.Context) string {
	cookie, err := c.Cookie(p.cookieName)
	if err != nil {
		return ""
	}
	return cookie.Value
}

// enter gives the browser a session, and leads it to a page of this site.
func (p peoplePages) enter(c echo.Context, session, page string) error {
	p.setCookie(c, session, int(auth.SessionLifetime.Seconds()))
	// Browsers read a second slash or backslash as the start of a host, and skip
	// the control characters that Parse refuses.
	page = strings.TrimLeft(page, `/\`)
	if _, err := url.Parse(p.base + page); err != nil {
		page = ""
	}
	return p.redirect(c, page, nil)
}

// renderOutcome shows a page after a form, with what the sender did wrong, if anything.
func renderOutcome(c echo.Context, err error, page func(problem string) templ.Component) error {
	if err == nil {
		return render(c, page(""), nil)
	}
	told := explain(err)
	if told.status >= http.StatusInternalServerError {
		return err
	}
	return renderAs(c, told.status, page(told.forPage))
}

// signInPage stands in for a page that needs a person, and then leads back to it.
func (p peoplePages) signInPage(c echo.Context, err error) templ.Component {
	site, next, problem := p.site(c), "", ""
	if !errors.Is(err, auth.ErrUnknown) {
		problem = explain(err).forPage
	}
	if c.Request().Method == http.MethodGet && neededRole(http.MethodGet, c.Path()) != person.Anyone {
		next = site.Here
	}
	return templates.SignIn(site, "", next, problem)
}

func (p peoplePages) signInByLink(c echo.Context) error {
	if !c.QueryParams().Has("token") {
		return auth.ErrUnknown
	}
	session, err := p.auth.SignInOwner(c.Request().Context(), c.QueryParam("token"))
	if err != nil {
		return err
	}
	return p.enter(c, session, "")
}

func (p peoplePages) signInByPassword(c echo.Context) error {
	name, next := c.FormValue("name"), c.FormValue("next")
	session, err := p.auth.SignIn(c.Request().Context(), name, c.FormValue("password"), c.RealIP())
	if err == nil {
		return p.enter(c, session, next)
	}
	return renderOutcome(c, err, func(problem string) templ.Component { return templates.SignIn(p.site(c), name, next, problem) })
}

func (p peoplePages) signOut(c echo.Context) error {
	if err := p.auth.DeleteSession(c.Request().Context(), p.session(c)); err != nil {
		return err
	}
	p.setCookie(c, "", -1)
	return p.redirect(c, "", nil)
}

// join uses a link up only on POST, since chat programs fetch the links they see.
func (p peoplePages) join(c echo.Context) error {
	ctx, token := c.Request().Context(), c.FormValue("token")
	invitation, err := p.auth.Invitation(ctx, token)
	if err != nil {
		return err
	}
	name := invitation.Label
	if c.Request().Method == http.MethodPost {
		var session string
		name = c.FormValue("name")
		if session, err = p.auth.Accept(ctx, invitation, name, c.FormValue("password")); err == nil {
			return p.enter(c, session, "")
		}
	}
	return renderOutcome(c, err, func(problem string) templ.Component {
		return templates.Join(p.site(c), invitation, token, name, problem)
	})
}
