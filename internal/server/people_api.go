package server

import (
	"net/http"
	"time"

	"github.com/labstack/echo/v4"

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

func (s *server) apiLinkOf(c echo.Context, link auth.Link) apiInvitation {
	invitation := apiInvitationOf(link.Invitation)
	invitation.URL = s.linkURL(c, link)
	return invitation
}

func apiTokenOf(t person.Token) apiToken {
	return apiToken{ID: t.ID, Name: t.Label, Created: t.Created}
}

func listedAs[Row, Out any](rows []Row, convert func(Row) Out) []Out {
	out := make([]Out, len(rows))
	for i, row := range rows {
		out[i] = convert(row)
	}
	return out
}

func (s *server) routePeopleAPI() {
	const adminsOnly = "For admins."
	operation(s, call{Route: "GET people", ID: "list-people", Summary: "List people", Help: adminsOnly},
		func(c echo.Context, _ *struct{}) ([]apiPerson, error) {
			accounts, err := s.DB.Accounts(c.Request().Context())
			return listedAs(accounts, func(a person.Account) apiPerson { return apiPerson{a.ID, a.Name, a.Role, a.Disabled} }), err
		})
	rawOperation(s, call{Route: "PUT people/{id}", ID: "set-access", Summary: "Change a person's role, or disable them", Help: adminsOnly, Status: http.StatusNoContent},
		func(c echo.Context, in *struct {
			ID   int64 `path:"id"`
			Body apiAccess
		}) error {
			return noContentUnless(c, s.Auth.SetAccess(c.Request().Context(), in.ID, stale.Edit[person.Access]{Sent: person.Access(in.Body)}))
		})
	operation(s, call{Route: "POST people/{id}/password-link", ID: "create-password-link", Summary: "Make a link that sets a person's password", Help: adminsOnly, Status: http.StatusCreated},
		func(c echo.Context, in *numberedPath) (apiInvitation, error) {
			link, err := s.Auth.PasswordLink(c.Request().Context(), userOf(c), in.ID)
			return s.apiLinkOf(c, link), err
		})

	operation(s, call{Route: "GET invitations", ID: "list-invitations", Summary: "List the invitations and password links that still work", Help: adminsOnly},
		func(c echo.Context, _ *struct{}) ([]apiInvitation, error) {
			invitations, err := s.DB.Invitations(c.Request().Context())
			return listedAs(invitations, apiInvitationOf), err
		})
	operation(s, call{Route: "POST invitations", ID: "invite", Summary: "Make a link by which one person joins", Help: adminsOnly, Status: http.StatusCreated},
		func(c echo.Context, in *struct{ Body apiInvitee }) (apiInvitation, error) {
			link, err := s.Auth.Invite(c.Request().Context(), userOf(c), in.Body.Name, in.Body.Role)
			return s.apiLinkOf(c, link), err
		})
	rawOperation(s, call{Route: "DELETE invitations/{id}", ID: "revoke-invitation", Summary: "Revoke an invitation", Help: adminsOnly, Status: http.StatusNoContent},
		func(c echo.Context, in *numberedPath) error {
			return noContentUnless(c, s.DB.DeleteInvitation(c.Request().Context(), in.ID))
		})

	operation(s, call{Route: "GET tokens", ID: "list-tokens", Summary: "List your API tokens"},
		func(c echo.Context, _ *struct{}) ([]apiToken, error) {
			tokens, err := s.DB.Tokens(c.Request().Context(), userOf(c).ID)
			return listedAs(tokens, apiTokenOf), err
		})
	operation(s, call{Route: "POST tokens", ID: "create-token", Summary: "Make an API token of your own", Status: http.StatusCreated},
		func(c echo.Context, in *struct{ Body apiTokenName }) (apiToken, error) {
			token, secret, err := s.Auth.CreateToken(c.Request().Context(), userOf(c), in.Body.Name)
			made := apiTokenOf(token)
			made.Token = secret
			return made, err
		})
	rawOperation(s, call{Route: "DELETE tokens/{id}", ID: "revoke-token", Summary: "Revoke one of your API tokens", Status: http.StatusNoContent},
		func(c echo.Context, in *numberedPath) error {
			return noContentUnless(c, s.DB.DeleteToken(c.Request().Context(), userOf(c).ID, in.ID))
		})
}
