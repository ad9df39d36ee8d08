package server

import (
	"errors"
	"net/http"
	"strings"

	"github.com/labstack/echo/v4"

	"credence/internal/auth"
)

const signedInKey = "signed in"

var (
	errSignIn  = echo.NewHTTPError(http.StatusUnauthorized, "Open the sign-in link that Credence printed when it started.")
	errNoToken = echo.NewHTTPError(http.StatusUnauthorized, "Send the header Authorization: Bearer TOKEN, with the CREDENCE_TOKEN that the server was started with.")
)

func (s *server) cookie(c echo.Context, value string, seconds int) *http.Cookie {
	return &http.Cookie{
		Name: s.cookieName(), Value: value, Path: s.base, MaxAge: seconds,
		HttpOnly: true, SameSite: http.SameSiteLaxMode, Secure: c.Scheme() == "https",
	}
}

// userOf returns who sent a request: nobody, on a public route.
func userOf(c echo.Context) auth.User { return auth.UserOf(c.Request().Context()) }

func (s *server) cookieName() string { return "credence_" + s.Instance }

func (s *server) session(c echo.Context) string {
	cookie, err := c.Cookie(s.cookieName())
	if err != nil {
		return ""
	}
	return cookie.Value
}

// authenticate accepts the API token anywhere, and a session outside the API.
func (s *server) authenticate(c echo.Context) error {
	scheme, token, _ := strings.Cut(c.Request().Header.Get(echo.HeaderAuthorization), " ")
	if strings.EqualFold(scheme, "Bearer") && s.Auth.IsAPIToken(token) {
		return nil
	}
	if isAPI(c) {
		c.Response().Header().Set(echo.HeaderWWWAuthenticate, "Bearer")
		return errNoToken
	}
	live, err := s.Auth.IsSession(c.Request().Context(), s.session(c))
	if err == nil && !live {
		return errSignIn
	}
	return err
}

func (s *server) requireSignIn(next echo.HandlerFunc) echo.HandlerFunc {
	return func(c echo.Context) error {
		c.Response().Header().Set(echo.HeaderCacheControl, "no-store")
		if route := c.Path(); route == "/healthz" || route == "/signin" || strings.HasPrefix(route, "/static/") || strings.HasPrefix(route, "/shared/") {
			return next(c)
		}
		if err := s.authenticate(c); err != nil {
			return err
		}
		c.Set(signedInKey, true)
		c.SetRequest(c.Request().WithContext(auth.WithUser(c.Request().Context(), auth.User{ID: 1, Name: "owner", Role: auth.Admin})))
		return next(c)
	}
}

func (s *server) signIn(c echo.Context) error {
	session, err := s.Auth.SignIn(c.Request().Context(), c.QueryParam("token"))
	if errors.Is(err, auth.ErrBadLink) {
		return errSignIn
	}
	if err != nil {
		return err
	}
	c.SetCookie(s.cookie(c, session, int(auth.SessionLifetime.Seconds())))
	return s.redirect(c, "")
}

func (s *server) signOut(c echo.Context) error {
	if err := s.Auth.SignOut(c.Request().Context(), s.session(c)); err != nil {
		return err
	}
	c.SetCookie(s.cookie(c, "", -1))
	return s.redirect(c, "")
}
