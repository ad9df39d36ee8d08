package sitetest

import (
	"net/http"
	"net/url"
	"regexp"
	"strings"
)

// GoodPassword is that of everyone whom AddPerson adds.
const GoodPassword = "correct horse battery"

// Person is a signed-in browser, and an API token of the same account.
type Person struct {
	Site          *Site
	Cookie, Token string
}

// LinkOrToken is what the API says of a new invitation, link or token.
type LinkOrToken struct {
	ID         int
	URL, Token string
}

func formOf(pairs ...string) string {
	values := url.Values{}
	for i := 0; i < len(pairs); i += 2 {
		values.Set(pairs[i], pairs[i+1])
	}
	return values.Encode()
}

// Send sends a form as the browser.
func (p Person) Send(method, path, form string, headers ...string) Answer {
	return p.Site.Request(method, path, form, append(headers, "Cookie", p.Cookie, "Content-Type", "application/x-www-form-urlencoded")...)
}

// Get opens a page.
func (p Person) Get(path string) Answer { return p.Send("GET", path, "") }

// Post sends fields given as name, value, name, value.
func (p Person) Post(path string, pairs ...string) Answer {
	return p.Send("POST", path, formOf(pairs...))
}

// Call calls the API with the token.
func (p Person) Call(method, path, body string) Answer {
	return p.Site.Request(method, "api/v1/"+path, body, "Authorization", "Bearer "+p.Token)
}

// Stranger has not signed in.
func (s *Site) Stranger() Person { return Person{Site: s} }

// SignedIn returns the browser that got an answer.
func (s *Site) SignedIn(got Answer) Person {
	s.T.Helper()
	s.Expect("signing in", got, http.StatusSeeOther)
	cookie, _, _ := strings.Cut(got.Header.Get("Set-Cookie"), ";")
	return Person{Site: s, Cookie: cookie}
}

// Owner has followed the site's link.
func (s *Site) Owner() Person {
	owner := s.SignedIn(s.Stranger().Get(strings.TrimPrefix(s.Link, s.Base)))
	owner.Token = OwnerToken
	return owner
}

// Invite makes an invitation.
func (s *Site) Invite(role string) LinkOrToken {
	return API[LinkOrToken](s, http.StatusCreated, "POST invitations", `{"name": "guest", "role": "`+role+`"}`)
}

// Accept sends the form of an invitation.
func (s *Site) Accept(link, name, password string) Answer {
	return s.Stranger().Post("join", "token", must(url.Parse(link)).Query().Get("token"), "name", name, "password", password)
}

// TryPassword sends the form that signs in.
func (s *Site) TryPassword(name, password string, headers ...string) Answer {
	return s.Stranger().Send("POST", "signin", formOf("name", name, "password", password), headers...)
}

// AddPerson invites someone, who joins and makes a token.
func (s *Site) AddPerson(name, role string) Person {
	s.T.Helper()
	p := s.SignedIn(s.Accept(s.Invite(role).URL, name, GoodPassword))
	p.Token = regexp.MustCompile(`id="secret"[^>]*>([^<]+)`).FindStringSubmatch(p.Post("account/tokens", "name", "tests").Body)[1]
	return p
}
