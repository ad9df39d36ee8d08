package e2e

import (
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"html"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

const goodPassword = "correct horse battery"

// person is a signed-in browser, and an API token of the same account.
type person struct {
	s             *server
	cookie, token string
}

// linkOrToken is what the API says of a new invitation or token.
type linkOrToken struct {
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

func (p person) send(method, path, form string, headers ...string) answer {
	return p.s.request(method, path, form, append(headers, "Cookie", p.cookie, "Content-Type", "application/x-www-form-urlencoded")...)
}

func (p person) get(path string) answer { return p.send("GET", path, "") }

func (p person) post(path string, pairs ...string) answer {
	return p.send("POST", path, formOf(pairs...))
}

func (p person) call(method, path, body string) answer {
	return p.s.request(method, "api/v1/"+path, body, "Authorization", "Bearer "+p.token)
}

func (s *server) stranger() person { return person{s: s} }

func (s *server) expect(what string, got answer, status int, parts ...string) {
	s.t.Helper()
	if got.status != status {
		s.t.Fatalf("%s: got %d, want %d: %.3000s", what, got.status, status, got.body)
	}
	wantText(s.t, html.UnescapeString(got.body), parts...)
}

// signedIn returns the browser that got an answer.
func (s *server) signedIn(got answer) person {
	s.t.Helper()
	s.expect("signing in", got, http.StatusSeeOther)
	cookie, _, _ := strings.Cut(got.header.Get("Set-Cookie"), ";")
	return person{s: s, cookie: cookie}
}

func (s *server) owner() person {
	owner := s.signedIn(s.stranger().get(strings.TrimPrefix(s.link, s.base)))
	owner.token = ownerToken
	return owner
}

func (s *server) invite(role string) linkOrToken {
	return decode[linkOrToken](s.t, s.call("POST", "api/v1/invitations", `{"name": "guest", "role": "`+role+`"}`), http.StatusCreated)
}

func (s *server) accept(link, name, password string) answer {
	return s.stranger().post("join", "token", must(url.Parse(link)).Query().Get("token"), "name", name, "password", password)
}

func (s *server) tryPassword(name, password string, headers ...string) answer {
	return s.stranger().send("POST", "signin", formOf("name", name, "password", password), headers...)
}

func (s *server) addPerson(name, role string) person {
	s.t.Helper()
	p := s.signedIn(s.accept(s.invite(role).URL, name, goodPassword))
	p.token = regexp.MustCompile(`id="secret"[^>]*>([^<]+)`).FindStringSubmatch(p.post("account/tokens", "name", "tests").body)[1]
	return p
}

func TestAnInvitationWorksOnce(t *testing.T) {
	s := startServer(t)
	link, revoked := s.invite("member").URL, s.invite("admin")
	s.expect("a preview", s.stranger().get(strings.TrimPrefix(link, s.base)), http.StatusOK, "Your role is member")
	s.expect("a short password", s.accept(link, "Åsa", "short"), http.StatusUnprocessableEntity, "at least 10")
	s.expect("a taken name", s.accept(link, " OWNER ", goodPassword), http.StatusConflict, "taken")
	s.expect("joining", s.signedIn(s.accept(link, "Åsa", goodPassword)).get("account"), http.StatusOK, "Åsa", "member")
	s.expect("a used link", s.accept(link, "Bo", goodPassword), http.StatusUnauthorized, "no longer works")
	s.expect("revoking", s.call("DELETE", fmt.Sprint("api/v1/invitations/", revoked.ID), ""), http.StatusNoContent)
	s.expect("a revoked link", s.accept(revoked.URL, "Bo", goodPassword), http.StatusUnauthorized)
	s.signedIn(s.tryPassword("åsa ", goodPassword))
}

func TestSignInLeadsBackToAPageOfTheSite(t *testing.T) {
	s := startServer(t)
	s.addPerson("Ada", "viewer")
	s.expect("a closed page", s.stranger().get("runs?page=2"), http.StatusUnauthorized, `name="next" value="runs?page=2"`)
	for next, want := range map[string]string{
		"runs?page=2": "/runs?page=2", "//elsewhere.example": "/elsewhere.example", `\elsewhere.example`: "/elsewhere.example", "\t/elsewhere.example": "/",
	} {
		if got := s.stranger().post("signin", "name", "Ada", "password", goodPassword, "next", next).header.Get("Location"); got != want {
			t.Errorf("next %q led to %q, want %q", next, got, want)
		}
	}
}

func TestWrongPasswordsAreLimited(t *testing.T) {
	for name, test := range map[string]struct {
		flags []string
		// elsewhere is the answer to a right password with another forwarded address.
		elsewhere int
	}{
		"direct":         {nil, http.StatusTooManyRequests},
		"behind a proxy": {[]string{"--trusted-proxy", "127.0.0.1/32"}, http.StatusSeeOther},
	} {
		t.Run(name, func(t *testing.T) {
			s := startServer(t, test.flags...)
			s.addPerson("Ada", "member")
			s.addPerson("Bo", "member")
			from := []string{"X-Forwarded-For", "192.0.2.1"}
			for _, name := range []string{"Ada", "nobody", "owner"} {
				s.signedIn(s.tryPassword("Bo", goodPassword, from...))
				for range 10 {
					s.expect(name, s.tryPassword(name, "", from...), http.StatusUnauthorized, "The name or the password is wrong")
				}
				s.expect(name, s.tryPassword(strings.ToUpper(name), goodPassword, from...), http.StatusTooManyRequests)
			}
			s.expect("the same address", s.tryPassword("Bo", goodPassword, from...), http.StatusTooManyRequests)
			s.expect("another address", s.tryPassword("Ada", goodPassword, "X-Forwarded-For", "192.0.2.2"), test.elsewhere)
			s.expect("the printed link", s.owner().get(""), http.StatusOK)
		})
	}
}

func TestTokensAndSessionsEnd(t *testing.T) {
	s := startServer(t)
	ada := s.addPerson("Ada", "member")
	made := decode[linkOrToken](t, ada.call("POST", "tokens", `{"name": "cron"}`), http.StatusCreated)
	cron, path := person{s: s, token: made.Token}, fmt.Sprint("tokens/", made.ID)
	s.expect("another's token", s.owner().call("DELETE", path, ""), http.StatusNotFound)
	s.expect("a live token", cron.call("GET", "tokens", ""), http.StatusOK, "cron")
	s.expect("revoking", ada.call("DELETE", path, ""), http.StatusNoContent)
	s.expect("a revoked token", cron.call("GET", "tokens", ""), http.StatusUnauthorized)

	laptop := s.signedIn(s.tryPassword("Ada", goodPassword))
	s.expect("a wrong password", laptop.post("account/password", "current", "guess", "password", "another long one"), http.StatusUnprocessableEntity)
	laptop = s.signedIn(laptop.post("account/password", "current", goodPassword, "password", "another long one"))
	s.expect("the other browser", ada.get(""), http.StatusUnauthorized)
	s.expect("this browser", laptop.get(""), http.StatusOK)
	s.expect("the old password", s.tryPassword("Ada", goodPassword), http.StatusUnauthorized)

	_, session, _ := strings.Cut(laptop.cookie, "=")
	files := os.DirFS(s.data)
	for _, name := range must(fs.Glob(files, "credence.db*")) {
		for _, secret := range []string{ada.token, session, goodPassword, "another long one"} {
			if strings.Contains(string(must(fs.ReadFile(files, name))), secret) {
				t.Errorf("%s holds %q", name, secret)
			}
		}
	}

	s.expect("disabling", s.owner().call("PUT", "people/2", `{"role": "member", "disabled": true}`), http.StatusNoContent)
	s.expect("a disabled session", laptop.get(""), http.StatusUnauthorized)
	s.expect("a disabled token", ada.call("GET", "tokens", ""), http.StatusUnauthorized)
	s.expect("a disabled password", s.tryPassword("Ada", "another long one"), http.StatusUnauthorized)
}

func TestTheLastAdminStays(t *testing.T) {
	s := startServer(t)
	owner := s.owner()
	s.expect("demoting", owner.post("people/1", "role", "member"), http.StatusUnprocessableEntity, "last admin")
	s.expect("disabling", owner.post("people/1", "role", "admin", "disabled", "true"), http.StatusUnprocessableEntity, "last admin")
	ada := s.addPerson("Ada", "admin")
	link := decode[linkOrToken](t, ada.call("POST", "invitations", `{"name": "Ada again", "role": "admin"}`), http.StatusCreated).URL
	s.expect("demoting another", owner.post("people/2", "role", "viewer"), http.StatusSeeOther)
	s.expect("a former admin", ada.get("people"), http.StatusForbidden)
	s.expect("a former admin's link", s.accept(link, "Ada again", goodPassword), http.StatusUnauthorized)
}

func TestAnAdminRecoversWhileTheServerRuns(t *testing.T) {
	s := startServer(t)
	ada := s.addPerson("Ada", "admin")
	s.addPerson("Bo", "member")
	_, message, _ := tryCommand(t, "recover", "--data", s.data, "Bo")
	wantText(t, message, `no admin is named "Bo"`, "Ada, owner")
	link, message, err := tryCommand(t, "recover", "--data", s.data, "ada")
	if link = strings.TrimSpace(link); err != nil || !strings.HasPrefix(link, s.base) {
		t.Fatal(link, message, err)
	}
	s.expect("recovering", s.signedIn(s.accept(link, "", "another long one")).get("people"), http.StatusOK)
	s.expect("a used link", s.accept(link, "", "a third long one"), http.StatusUnauthorized)
	s.expect("an old session", ada.get(""), http.StatusUnauthorized)
	s.signedIn(s.tryPassword("Ada", "another long one"))
}

func TestOnlyAdminsNameServerPathsAndSeeTheTicket(t *testing.T) {
	s := startServer(t, "--workers-addr", "127.0.0.1:0")
	owner, member := s.owner(), s.addPerson("Ada", "member")
	const table, refusal = "a,b\n0,0\n1,1\n0,0\n1,1\n", "only an admin can name a path"
	path := writeFile(t, "table.csv", table)
	spec := func(input string) string { return fmt.Sprintf(`{"kind": "learn", "samples": %q}`, input) }
	for _, path := range []string{path, path + ".missing"} {
		s.expect("the API", member.call("POST", "experiments", spec(path)), http.StatusUnprocessableEntity, refusal)
		s.expect("the form", member.post("new/learn", "learners", "auto", "samples", path), http.StatusUnprocessableEntity, refusal)
		s.expect("the count", member.post("new/learn/count", "learners", "auto", "samples", path), http.StatusOK, refusal)
	}
	s.expect("an admin", owner.call("POST", "experiments", spec(path)), http.StatusCreated)
	upload := decode[struct{ Input string }](t, member.call("POST", "uploads?name=table.csv", table), http.StatusCreated)
	id := decode[run](t, member.call("POST", "experiments", spec(upload.Input)), http.StatusCreated).ID
	s.expect("the run's owner", owner.get("runs/"+id), http.StatusOK, "by Ada")
	for page, text := range map[string]string{"new/learn": "a path on the server", "workers": `id="ticket"`} {
		if !strings.Contains(owner.get(page).body, text) || strings.Contains(member.get(page).body, text) {
			t.Errorf("on %s, only an admin should see %q", page, text)
		}
	}
}

func TestViewersSeeNoButtonsTheyCannotUse(t *testing.T) {
	s := startServer(t)
	owner, viewer := s.owner(), s.addPerson("Ada", "viewer")
	id := s.submit(quickFusion).ID
	s.trials(id)
	s.expect("an example", owner.post("graphs/examples/stuxnet"), http.StatusSeeOther)
	changes := regexp.MustCompile(`hx-post="[^"]*"|method="post" action="[^"]*"|href="new[^"]*"`)
	for _, page := range []string{"", "runs", "runs/" + id, "graphs", "graphs/1", "graphs/1/edit", "graphs/1/watch", "datasets", "detectors"} {
		s.expect(page, owner.get(page), http.StatusOK, `href="new"`) // This also fills the caches.
		seen := viewer.get(page)
		s.expect(page, seen, http.StatusOK)
		if found := changes.FindAllString(seen.body, -1); len(found) != 1 {
			t.Errorf("on /%s a viewer sees more than signing out: %v", page, found)
		}
	}
}

func TestSessionsOutliveAPortAndKeepApart(t *testing.T) {
	s, neighbour := startServer(t), startServer(t)
	both := s.owner().cookie + "; " + neighbour.owner().cookie
	s.addr = "127.0.0.1:0"
	s.restart()
	for _, site := range []*server{s, neighbour} {
		s.expect(site.base, site.request("GET", "", "", "Cookie", both), http.StatusOK)
	}
}

func TestTLS(t *testing.T) {
	// Its certificate is for 127.0.0.1, and its client trusts that.
	donor := httptest.NewTLSServer(nil)
	defer donor.Close()
	certificate, folder := donor.TLS.Certificates[0], t.TempDir()
	save := func(name, kind string, der []byte) string {
		return writeFile(t, name, string(pem.EncodeToMemory(&pem.Block{Type: kind, Bytes: der})))
	}
	cert := save("cert.pem", "CERTIFICATE", certificate.Certificate[0])
	key := save("key.pem", "PRIVATE KEY", must(x509.MarshalPKCS8PrivateKey(certificate.PrivateKey)))
	s := startServer(t, "--tls-cert", cert, "--tls-key", key)
	response, err := donor.Client().Transport.RoundTrip(must(http.NewRequestWithContext(t.Context(), http.MethodGet, s.link, nil)))
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	if response.TLS == nil || response.TLS.Version < tls.VersionTLS12 {
		t.Errorf("%s is not served over TLS", s.link)
	}
	wantText(t, response.Header.Get("Set-Cookie"), "Secure", "HttpOnly")
	_, message, _ := tryCommand(t, "--addr", "127.0.0.1:0", "--data", folder, "--tls-cert", cert, "--tls-key", filepath.Join(folder, "missing.pem"))
	wantText(t, message, "--tls-key", "missing.pem")
}

func TestAnInvitedPersonJoinsAndSignsIn(t *testing.T) {
	s := startServer(t)
	b := signIn(t, s)
	b.click(`nav a[href="people"]`)
	b.fill("#invite [name=name]", "<b>Ada</b>")
	b.fill("#invite [name=role]", "viewer")
	b.click("#invite button")
	link := b.text("#secret")
	signOut := func() {
		b.click(`[action="signout"] button`)
		b.see("#signin")
	}
	signOut()

	b.open(link)
	b.fill("#join [name=password]", goodPassword)
	b.click("#join button")
	b.read("#account", "<b>Ada</b>")
	signOut()

	b.open(s.base + "workers")
	b.fill("#signin [name=name]", "<b>Ada</b>")
	b.fill("#signin [name=password]", "a wrong one")
	b.click("#signin button")
	b.read("#refusal", "wrong")
	b.fill("#signin [name=password]", goodPassword)
	b.click("#signin button")
	b.read("h1", "Workers")
}
