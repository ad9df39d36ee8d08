package server

import (
	"context"
	"errors"
	"net/http"

	"github.com/a-h/templ"
	"github.com/danielgtaylor/huma/v2"
	"github.com/labstack/echo/v4"

	"credence/internal/auth"
	"credence/internal/lists"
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

func (p peoplePages) route(e *echo.Echo, api huma.API) {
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

	const admins, created = "For admins.", http.StatusCreated
	register(api, call{Route: "GET people", ID: "list-people", Summary: "List people", Help: admins}, p.list)
	register(api, call{Route: "PUT people/{id}", ID: "set-access", Summary: "Change a person's role, or disable them", Help: admins}, p.setAccess)
	register(api, call{
		Route: "POST people/{id}/password-link", ID: "create-password-link", Summary: "Make a link that sets a person's password", Help: admins, Status: created,
	}, p.passwordLink)
	register(api, call{
		Route: "GET invitations", ID: "list-invitations", Summary: "List the invitations and password links that still work", Help: admins,
	}, p.invitations)
	register(api, call{Route: "POST invitations", ID: "invite", Summary: "Make a link by which one person joins", Help: admins, Status: created}, p.invite)
	register(api, call{Route: "DELETE invitations/{id}", ID: "revoke-invitation", Summary: "Revoke an invitation", Help: admins}, p.revokeInvitation)
	register(api, call{Route: "GET tokens", ID: "list-tokens", Summary: "List your API tokens"}, p.tokens)
	register(api, call{Route: "POST tokens", ID: "create-token", Summary: "Make an API token of your own", Status: created}, p.createToken)
	register(api, call{Route: "DELETE tokens/{id}", ID: "revoke-token", Summary: "Revoke one of your API tokens"}, p.revokeToken)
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

type apiPerson struct {
	ID       int64       `json:"id"`
	Name     string      `json:"name"`
	Role     person.Role `json:"role"`
	Disabled bool        `json:"disabled"`
}

type apiInvitee struct {
	Name string      `json:"name"`
	Role person.Role `json:"role" enum:"viewer,member,admin"`
}

type apiTokenName struct {
	Name string `json:"name" doc:"What the token is for"`
}

type numberedPath struct {
	ID int64 `path:"id"`
}

type accessChange struct {
	ID   int64 `path:"id"`
	Body person.Access
}

func (p peoplePages) list(ctx context.Context, _ *struct{}) (*reply[[]apiPerson], error) {
	accounts, err := p.auth.Accounts(ctx)
	return replyWith(lists.Map(accounts, func(a person.Account) apiPerson { return apiPerson{a.ID, a.Name, a.Role, a.Disabled} }), err)
}

func (p peoplePages) setAccess(ctx context.Context, in *accessChange) (*struct{}, error) {
	return nil, p.auth.SetAccess(ctx, in.ID, stale.Edit[person.Access]{Sent: in.Body})
}

func (p peoplePages) passwordLink(ctx context.Context, in *numberedPath) (*reply[person.Invitation], error) {
	return replyWith(p.auth.PasswordLink(ctx, siteURL(ctx), in.ID))
}

func (p peoplePages) invitations(ctx context.Context, _ *struct{}) (*reply[[]person.Invitation], error) {
	invitations, err := p.auth.Invitations(ctx)
	return replyWith(append([]person.Invitation{}, invitations...), err)
}

func (p peoplePages) invite(ctx context.Context, in *struct{ Body apiInvitee }) (*reply[person.Invitation], error) {
	return replyWith(p.auth.Invite(ctx, siteURL(ctx), in.Body.Name, in.Body.Role))
}

func (p peoplePages) revokeInvitation(ctx context.Context, in *numberedPath) (*struct{}, error) {
	return nil, p.auth.DeleteInvitation(ctx, in.ID)
}

func (p peoplePages) tokens(ctx context.Context, _ *struct{}) (*reply[[]person.Token], error) {
	tokens, err := p.auth.Tokens(ctx, person.Of(ctx).ID)
	return replyWith(append([]person.Token{}, tokens...), err)
}

func (p peoplePages) createToken(ctx context.Context, in *struct{ Body apiTokenName }) (*reply[person.Token], error) {
	return replyWith(p.auth.CreateToken(ctx, person.Of(ctx).ID, in.Body.Name))
}

func (p peoplePages) revokeToken(ctx context.Context, in *numberedPath) (*struct{}, error) {
	return nil, p.auth.DeleteToken(ctx, person.Of(ctx).ID, in.ID)
}
