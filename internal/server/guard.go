package server

import (
	"context"
	"errors"
	"net"
	"net/http"
	"net/netip"
	"strings"

	"github.com/labstack/echo/v4"

	"credence/internal/auth"
	"credence/internal/person"
	"credence/internal/refusal"
)

// exceptions gives the role that a route, and every route below it, needs
// whatever the method. Elsewhere GET needs a viewer and the rest a member.
var exceptions = map[string]person.Role{
	"/healthz": person.Anyone,
	"/static":  person.Anyone,
	"/signin":  person.Anyone,
	"/join":    person.Anyone,
	"/shared":  person.Anyone, // these check their own token

	"/signout":           person.Viewer,
	"/account":           person.Viewer,
	apiPrefix + "tokens": person.Viewer,

	"/new":    person.Member,
	"/import": person.Member,

	"/bin/empty":              person.Admin,
	apiPrefix + "bin/empty":   person.Admin,
	"/people":                 person.Admin,
	"/invitations":            person.Admin,
	apiPrefix + "people":      person.Admin,
	apiPrefix + "invitations": person.Admin,
}

func neededRole(method, route string) person.Role {
	for ; strings.Contains(route, "/"); route = route[:strings.LastIndex(route, "/")] {
		if role, listed := exceptions[route]; listed {
			return role
		}
	}
	if method == http.MethodGet {
		return person.Viewer
	}
	return person.Member
}

var errNoToken = refusal.SignIn.Errorf(
	"Send the header Authorization: Bearer TOKEN, with a token from your account page. It stops working if it is revoked or you are disabled.")

// userOf returns who sent a request: nobody, on a public route.
func userOf(c echo.Context) person.User { return person.Of(c.Request().Context()) }

// identifier returns what tells who sent a request: by an API token anywhere, and by a session outside the API.
func (p peoplePages) identifier(c echo.Context) func(context.Context) (person.User, error) {
	session, api := p.session(c), isAPI(c)
	scheme, token, _ := strings.Cut(c.Request().Header.Get(echo.HeaderAuthorization), " ")
	return func(ctx context.Context) (person.User, error) {
		if strings.EqualFold(scheme, "Bearer") && token != "" {
			// A proxy may send a token of its own beside the session.
			if user, err := p.auth.TokenUser(ctx, token); !errors.Is(err, auth.ErrUnknown) {
				return user, err
			}
		}
		if api {
			return person.User{}, errNoToken
		}
		return p.auth.SessionUser(ctx, session)
	}
}

// admit returns the sender, if they have a role.
func admit(ctx context.Context, identify func(context.Context) (person.User, error), needed person.Role) (person.User, error) {
	user, err := identify(ctx)
	if err == nil && !person.Has(person.With(ctx, user), needed) {
		err = refusal.Forbidden.Errorf("This needs the role %s, and yours is %s. An admin can change that.", needed, user.Role)
	}
	return user, err
}

// guard stands before every route, and stays for as long as the request does.
func (p peoplePages) guard(next echo.HandlerFunc) echo.HandlerFunc {
	return func(c echo.Context) error {
		c.Response().Header().Set(echo.HeaderCacheControl, "no-store")
		identify, needed := p.identifier(c), neededRole(c.Request().Method, c.Path())
		if needed == person.Anyone {
			return next(c)
		}
		user, err := admit(c.Request().Context(), identify, needed)
		c.SetRequest(c.Request().WithContext(person.With(c.Request().Context(), user)))
		if errors.Is(err, errNoToken) {
			c.Response().Header().Set(echo.HeaderWWWAuthenticate, "Bearer")
		}
		if err != nil {
			return err
		}
		if c.IsWebSocket() {
			needed = user.Role // Its frames are drawn for that role, and a page connects again by itself.
		}
		return p.while(c, func(ctx context.Context) error {
			_, err := admit(ctx, identify, needed)
			return err
		}, next)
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
