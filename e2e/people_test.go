package e2e

import (
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"testing"

	. "credence/internal/site/sitetest"
)

func TestAnAdminRecoversWhileTheServerRuns(t *testing.T) {
	t.Parallel()
	s := startServer(t)
	ada := s.AddPerson("Ada", "admin")
	s.AddPerson("Bo", "member")
	_, message, _ := tryCommand(t, "recover", "--data", s.Data, "Bo")
	WantText(t, message, `no admin is named "Bo"`, "Ada, owner")
	link, message, err := tryCommand(t, "recover", "--data", s.Data, "ada")
	if link = strings.TrimSpace(link); err != nil || !strings.HasPrefix(link, s.Base) {
		t.Fatal(link, message, err)
	}
	s.Expect("recovering", s.SignedIn(s.Accept(link, "", "another long one")).Get("people"), http.StatusOK)
	s.Expect("a used link", s.Accept(link, "", "a third long one"), http.StatusUnauthorized)
	s.Expect("an old session", ada.Get(""), http.StatusUnauthorized)
	s.SignedIn(s.TryPassword("Ada", "another long one"))
}

func TestSessionsOutliveAPortAndKeepApart(t *testing.T) {
	t.Parallel()
	s, neighbour := startServer(t), startServer(t)
	both := s.Owner().Cookie + "; " + neighbour.Owner().Cookie
	s.Addr = "127.0.0.1:0"
	s.restart()
	for _, site := range []*server{s, neighbour} {
		s.Expect(site.Base, site.Request("GET", "", "", "Cookie", both), http.StatusOK)
	}
}

func TestTLS(t *testing.T) {
	t.Parallel()
	// Its certificate is for 127.0.0.1, and its client trusts that.
	donor := httptest.NewTLSServer(nil)
	defer donor.Close()
	certificate, folder := donor.TLS.Certificates[0], t.TempDir()
	save := func(name, kind string, der []byte) string {
		return WriteFile(t, name, string(pem.EncodeToMemory(&pem.Block{Type: kind, Bytes: der})))
	}
	cert := save("cert.pem", "CERTIFICATE", certificate.Certificate[0])
	key := save("key.pem", "PRIVATE KEY", must(x509.MarshalPKCS8PrivateKey(certificate.PrivateKey)))
	s := startServer(t, "--tls-cert", cert, "--tls-key", key)
	response, err := donor.Client().Transport.RoundTrip(must(http.NewRequestWithContext(t.Context(), http.MethodGet, s.Link, nil)))
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	if response.TLS == nil || response.TLS.Version < tls.VersionTLS12 {
		t.Errorf("%s is not served over TLS", s.Link)
	}
	WantText(t, response.Header.Get("Set-Cookie"), "Secure", "HttpOnly")
	_, message, _ := tryCommand(t, "--addr", "127.0.0.1:0", "--data", folder, "--tls-cert", cert, "--tls-key", filepath.Join(folder, "missing.pem"))
	WantText(t, message, "--tls-key", "missing.pem")
}

func TestAnInvitedPersonJoinsAndSignsIn(t *testing.T) {
	t.Parallel()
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
	b.fill("#join [name=password]", GoodPassword)
	b.click("#join button")
	b.read("#account", "<b>Ada</b>")
	signOut()

	b.open(s.Base + "workers")
	b.fill("#signin [name=name]", "<b>Ada</b>")
	b.fill("#signin [name=password]", "a wrong one")
	b.click("#signin button")
	b.read("#refusal", "wrong")
	b.fill("#signin [name=password]", GoodPassword)
	b.click("#signin button")
	b.read("h1", "Workers")
}

func TestATrustedProxySaysWhoIsGuessing(t *testing.T) {
	t.Parallel()
	s := startServer(t, "--trusted-proxy", "127.0.0.1/32")
	s.AddPerson("Ada", "member")
	for range 10 {
		s.TryPassword("Ada", "", "X-Forwarded-For", "192.0.2.1")
	}
	s.Expect("the same address", s.TryPassword("Ada", GoodPassword, "X-Forwarded-For", "192.0.2.1"), http.StatusTooManyRequests)
	s.SignedIn(s.TryPassword("Ada", GoodPassword, "X-Forwarded-For", "192.0.2.2"))
}
