package server_test

import (
	"fmt"
	"io/fs"
	"net/http"
	"net/netip"
	"os"
	"strings"
	"testing"

	"credence/internal/site"
	. "credence/internal/site/sitetest"
)

func TestAnInvitationWorksOnce(t *testing.T) {
	t.Parallel()
	s := Serve(t)
	link, revoked := s.Invite("member").URL, s.Invite("admin")
	s.Expect("a preview", s.Stranger().Get(strings.TrimPrefix(link, s.Base)), http.StatusOK, "Your role is member")
	s.Expect("a short password", s.Accept(link, "Åsa", "short"), http.StatusUnprocessableEntity, "at least 10")
	s.Expect("a taken name", s.Accept(link, " OWNER ", GoodPassword), http.StatusConflict, "taken")
	s.Expect("joining", s.SignedIn(s.Accept(link, "Åsa", GoodPassword)).Get("account"), http.StatusOK, "Åsa", "member")
	s.Expect("a used link", s.Accept(link, "Bo", GoodPassword), http.StatusUnauthorized, "no longer works")
	s.Expect("revoking", s.Call("DELETE", fmt.Sprint("api/v1/invitations/", revoked.ID), ""), http.StatusNoContent)
	s.Expect("a revoked link", s.Accept(revoked.URL, "Bo", GoodPassword), http.StatusUnauthorized)
	s.SignedIn(s.TryPassword("åsa ", GoodPassword))
}

func TestSignInLeadsBackToAPageOfTheSite(t *testing.T) {
	t.Parallel()
	s := Serve(t)
	s.AddPerson("Ada", "viewer")
	s.Expect("a closed page", s.Stranger().Get("runs?page=2"), http.StatusUnauthorized, `name="next" value="runs?page=2"`)
	for next, want := range map[string]string{
		"runs?page=2": "/runs?page=2", "//elsewhere.example": "/elsewhere.example", `\elsewhere.example`: "/elsewhere.example", "\t/elsewhere.example": "/",
	} {
		if got := s.Stranger().Post("signin", "name", "Ada", "password", GoodPassword, "next", next).Header.Get("Location"); got != want {
			t.Errorf("next %q led to %q, want %q", next, got, want)
		}
	}
}

func TestWrongPasswordsAreLimited(t *testing.T) {
	t.Parallel()
	for name, test := range map[string]struct {
		proxies []netip.Prefix
		// elsewhere is the answer to a right password with another forwarded address.
		elsewhere int
	}{
		"direct":         {nil, http.StatusTooManyRequests},
		"behind a proxy": {[]netip.Prefix{netip.MustParsePrefix("127.0.0.1/32")}, http.StatusSeeOther},
	} {
		t.Run(name, func(t *testing.T) {
			s := Serve(t, func(c *site.Config) { c.Proxies = test.proxies })
			s.AddPerson("Ada", "member")
			s.AddPerson("Bo", "member")
			from := []string{"X-Forwarded-For", "192.0.2.1"}
			for _, name := range []string{"Ada", "nobody", "owner"} {
				s.SignedIn(s.TryPassword("Bo", GoodPassword, from...))
				for range 10 {
					s.Expect(name, s.TryPassword(name, "", from...), http.StatusUnauthorized, "The name or the password is wrong")
				}
				s.Expect(name, s.TryPassword(strings.ToUpper(name), GoodPassword, from...), http.StatusTooManyRequests)
			}
			s.Expect("the same address", s.TryPassword("Bo", GoodPassword, from...), http.StatusTooManyRequests)
			s.Expect("another address", s.TryPassword("Ada", GoodPassword, "X-Forwarded-For", "192.0.2.2"), test.elsewhere)
			s.Expect("the printed link", s.Owner().Get(""), http.StatusOK)
		})
	}
}

func TestTokensAndSessionsEnd(t *testing.T) {
	t.Parallel()
	s := Serve(t)
	ada := s.AddPerson("Ada", "member")
	made := Decode[LinkOrToken](t, ada.Call("POST", "tokens", `{"name": "cron"}`), http.StatusCreated)
	cron, path := Person{Site: s, Token: made.Token}, fmt.Sprint("tokens/", made.ID)
	s.Expect("another's token", s.Owner().Call("DELETE", path, ""), http.StatusNotFound)
	s.Expect("a live token", cron.Call("GET", "tokens", ""), http.StatusOK, "cron")
	s.Expect("revoking", ada.Call("DELETE", path, ""), http.StatusNoContent)
	s.Expect("a revoked token", cron.Call("GET", "tokens", ""), http.StatusUnauthorized)

	laptop := s.SignedIn(s.TryPassword("Ada", GoodPassword))
	s.Expect("a wrong password", laptop.Post("account/password", "current", "guess", "password", "another long one"), http.StatusUnprocessableEntity)
	laptop = s.SignedIn(laptop.Post("account/password", "current", GoodPassword, "password", "another long one"))
	s.Expect("the other browser", ada.Get(""), http.StatusUnauthorized)
	s.Expect("this browser", laptop.Get(""), http.StatusOK)
	s.Expect("the old password", s.TryPassword("Ada", GoodPassword), http.StatusUnauthorized)

	_, session, _ := strings.Cut(laptop.Cookie, "=")
	files := os.DirFS(s.Data)
	for _, name := range must(fs.Glob(files, "credence.db*")) {
		for _, secret := range []string{ada.Token, session, GoodPassword, "another long one"} {
			if strings.Contains(string(must(fs.ReadFile(files, name))), secret) {
				t.Errorf("%s holds %q", name, secret)
			}
		}
	}

	s.Expect("disabling", s.Owner().Call("PUT", "people/2", `{"role": "member", "disabled": true}`), http.StatusNoContent)
	s.Expect("a disabled session", laptop.Get(""), http.StatusUnauthorized)
	s.Expect("a disabled token", ada.Call("GET", "tokens", ""), http.StatusUnauthorized)
	s.Expect("a disabled password", s.TryPassword("Ada", "another long one"), http.StatusUnauthorized)
}

func TestTheLastAdminStays(t *testing.T) {
	t.Parallel()
	s := Serve(t)
	owner := s.Owner()
	s.Expect("demoting", owner.Post("people/1", "role", "member"), http.StatusUnprocessableEntity, "last admin")
	s.Expect("disabling", owner.Post("people/1", "role", "admin", "disabled", "true"), http.StatusUnprocessableEntity, "last admin")
	ada := s.AddPerson("Ada", "admin")
	link := Decode[LinkOrToken](t, ada.Call("POST", "invitations", `{"name": "Ada again", "role": "admin"}`), http.StatusCreated).URL
	s.Expect("demoting another", owner.Post("people/2", "role", "viewer"), http.StatusSeeOther)
	s.Expect("a former admin", ada.Get("people"), http.StatusForbidden)
	s.Expect("a former admin's link", s.Accept(link, "Ada again", GoodPassword), http.StatusUnauthorized)
}
