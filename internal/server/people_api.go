package server

import (
	"context"
	"net/http"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"credence/internal/auth"
	"credence/internal/person"
	"credence/internal/stale"
)

type apiAccess struct {
	Role     person.Role `json:"role" enum:"viewer,member,admin"`
	Disabled bool        `json:"disabled"`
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

type apiInvitation struct {
	ID      int64       `json:"id"`
	Name    string      `json:"name"`
	Role    person.Role `json:"role"`
	Expires time.Time   `json:"expires"`
	URL     string      `json:"url,omitempty" doc:"Given only when the link is made"`
}

type apiTokenName struct {
	Name string `json:"name" doc:"What the token is for"`
}

type apiToken struct {
	ID      int64     `json:"id"`
	Name    string    `json:"name"`
	Created time.Time `json:"created"`
	Token   string    `json:"token,omitempty" doc:"Given only when the token is made"`
}

type numberedPath struct {
	ID int64 `path:"id"`
}

func apiInvitationOf(i person.Invitation) apiInvitation {
	return apiInvitation{ID: i.ID, Name: i.Label, Role: i.Role, Expires: i.Expires}
}

func newInvitation(ctx context.Context, link auth.Link) apiInvitation {
	invitation := apiInvitationOf(link.Invitation)
	invitation.URL = link.URL(siteURL(ctx))
	return invitation
}

func apiTokenOf(t person.Token) apiToken {
	return apiToken{ID: t.ID, Name: t.Label, Created: t.Created}
}

type accessChange struct {
	ID   int64 `path:"id"`
	Body apiAccess
}

type peopleAPI struct{ auth *auth.Service }

func (p peopleAPI) route(api huma.API) {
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

func (p peopleAPI) list(ctx context.Context, _ *struct{}) (*reply[[]apiPerson], error) {
	accounts, err := p.auth.Accounts(ctx)
	return replyWith(each(accounts, func(a person.Account) apiPerson { return apiPerson{a.ID, a.Name, a.Role, a.Disabled} }), err)
}

func (p peopleAPI) setAccess(ctx context.Context, in *accessChange) (*struct{}, error) {
	return nil, p.auth.SetAccess(ctx, in.ID, stale.Edit[person.Access]{Sent: person.Access(in.Body)})
}

func (p peopleAPI) passwordLink(ctx context.Context, in *numberedPath) (*reply[apiInvitation], error) {
	link, err := p.auth.PasswordLink(ctx, person.Of(ctx), in.ID)
	return replyWith(newInvitation(ctx, link), err)
}

func (p peopleAPI) invitations(ctx context.Context, _ *struct{}) (*reply[[]apiInvitation], error) {
	invitations, err := p.auth.Invitations(ctx)
	return replyWith(each(invitations, apiInvitationOf), err)
}

func (p peopleAPI) invite(ctx context.Context, in *struct{ Body apiInvitee }) (*reply[apiInvitation], error) {
	link, err := p.auth.Invite(ctx, person.Of(ctx), in.Body.Name, in.Body.Role)
	return replyWith(newInvitation(ctx, link), err)
}

func (p peopleAPI) revokeInvitation(ctx context.Context, in *numberedPath) (*struct{}, error) {
	return nil, p.auth.RevokeInvitation(ctx, in.ID)
}

func (p peopleAPI) tokens(ctx context.Context, _ *struct{}) (*reply[[]apiToken], error) {
	tokens, err := p.auth.Tokens(ctx, person.Of(ctx))
	return replyWith(each(tokens, apiTokenOf), err)
}

func (p peopleAPI) createToken(ctx context.Context, in *struct{ Body apiTokenName }) (*reply[apiToken], error) {
	token, secret, err := p.auth.CreateToken(ctx, person.Of(ctx), in.Body.Name)
	made := apiTokenOf(token)
	made.Token = secret
	return replyWith(made, err)
}

func (p peopleAPI) revokeToken(ctx context.Context, in *numberedPath) (*struct{}, error) {
	return nil, p.auth.RevokeToken(ctx, person.Of(ctx), in.ID)
}
