package server

import (
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"strings"

	"github.com/labstack/echo/v4"

	"credence/internal/auth"
)

// exceptions gives the role that a route, and every route below it, needs
// whatever the method. Elsewhere GET needs a viewer and the rest a member.
var exceptions = map[string]auth.Role{
	"/healthz": auth.Anyone,
	"/static":  auth.Anyone,
	"/signin":  auth.Anyone,
	"/join":    auth.Anyone,
	"/shared":  auth.Anyone, // these check their own token

	"/signout":           auth.Viewer,
	"/account":           auth.Viewer,
	apiPrefix + "tokens": auth.Viewer,

	"/new":    auth.Member,
	"/import": auth.Member,

	"/bin/empty":              auth.Admin,
	apiPrefix + "bin/empty":   auth.Admin,
	"/people":                 auth.Admin,
	"/invitations":            auth.Admin,
	apiPrefix + "people":      auth.Admin,
	apiPrefix + "invitations": auth.Admin,
}

func neededRole(method, route string) auth.Role {
	for ; strings.Contains(route, "/"); route = route[:strings.LastIndex(route, "/")] {
		if role, listed := exceptions[route]; listed {
			return role
		}
	}
	if method == http.MethodGet {
		return auth.Viewer
	}
	return auth.Member
}

var errNoToken = echo.NewHTTPError(http.StatusUnauthorized, "Send the header Authorization: Bearer TOKEN, with a token from your account page.")

// userOf returns who sent a request: nobody, on a public route.
func userOf(c echo.Context) auth.User { return auth.UserOf(c.Request().Context()) }

// identify accepts an API token anywhere, and a session outside the API.
func (s *server) identify(c echo.Context) (auth.User, error) {
	ctx := c.Request().Context()
	if scheme, token, _ := strings.Cut(c.Request().Header.Get(echo.HeaderAuthorization), " "); strings.EqualFold(scheme, "Bearer") {
		// A proxy may send a token of its own beside the session.
		if user, err := s.Auth.TokenUser(ctx, token); !errors.Is(err, auth.ErrUnknown) {
			return user, err
		}
	}
	if isAPI(c) {
		c.Response().Header().Set(echo.HeaderWWWAuthenticate, "Bearer")
		return auth.User{}, errNoToken
	}
	return s.Auth.SessionUser(ctx, s.session(c))
}

// authenticate fails once the sender of a long request has lost their access.
func (s *server) authenticate(c echo.Context) error {
	if userOf(c).Role == auth.Anyone {
		return nil
	}
	_, err := s.identify(c)
	return err
}

// guard stands before every route.
func (s *server) guard(next echo.HandlerFunc) echo.HandlerFunc {
	return func(c echo.Context) error {
		c.Response().Header().Set(echo.HeaderCacheControl, "no-store")
		needed := neededRole(c.Request().Method, c.Path())
		if needed == auth.Anyone {
			return next(c)
		}
		user, err := s.identify(c)
		if err != nil {
			return err
		}
		ctx := auth.WithUser(c.Request().Context(), user)
		c.SetRequest(c.Request().WithContext(ctx))
		if !auth.Has(ctx, needed) {
			return echo.NewHTTPError(http.StatusForbidden, fmt.Sprintf("This needs the role %s, and yours is %s. An admin can change that.", needed, user.Role))
		}
		return next(c)
	}
}

// clientAddress believes X-Forwarded-For only as far as the proxies wrote it.
func clientAddress(proxies []netip.Prefix) echo.IPExtractor {
	trust := []echo.TrustOption{echo.TrustLoopback(false), echo.TrustLinkLocal(false), echo.TrustPrivateNet(false)}
	for _, proxy := range proxies {
		trust = append(trust, echo.TrustIPRange(&net.IPNet{IP: proxy.Addr().AsSlice(), Mask: net.CIDRMask(proxy.Bits(), proxy.Addr().BitLen())}))
	}
	return echo.ExtractIPFromXFFHeader(trust...)
}
