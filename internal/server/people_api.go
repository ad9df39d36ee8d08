package server

import (
	"context"
	"net/http"

	"github.com/danielgtaylor/huma/v2"

	"credence/internal/person"
	"credence/internal/stale"
)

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

func (p peoplePages) routeAPI(api huma.API) {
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

func (p peoplePages) list(ctx context.Context, _ *struct{}) (*reply[[]apiPerson], error) {
	accounts, err := p.auth.Accounts(ctx)
	return replyWith(each(accounts, func(a person.Account) apiPerson { return apiPerson{a.ID, a.Name, a.Role, a.Disabled} }), err)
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
