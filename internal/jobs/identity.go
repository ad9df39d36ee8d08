package jobs

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/sha256"
	"crypto/tls"
	"crypto/x509"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"net/url"
	"os"
	"time"
)

// SecretFile is the seed, in the runner's folder, of all that workers trust.
// Deleting it before a start revokes every ticket.
const SecretFile = "workers.secret"

// identity is the server's key, and the password that it gives to workers.
type identity struct {
	certificate           tls.Certificate
	fingerprint, password string
}

func loadIdentity(path string) (identity, error) {
	secret, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) || err == nil && len(secret) == 0 {
		secret = []byte(rand.Text())
		err = os.WriteFile(path, secret, 0o600)
	}
	if err != nil {
		return identity{}, err
	}
	seed, password := sha256.Sum256(append([]byte("key "), secret...)), sha256.Sum256(append([]byte("password "), secret...))
	key := ed25519.NewKeyFromSeed(seed[:])
	template := &x509.Certificate{NotAfter: time.Now().AddDate(100, 0, 0)}
	signed, err := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	return identity{
		certificate: tls.Certificate{Certificate: [][]byte{signed}, PrivateKey: key},
		fingerprint: hex.EncodeToString(key.Public().(ed25519.PublicKey)), password: hex.EncodeToString(password[:16]),
	}, err
}

// ticket is all that a worker needs to join: where the server is, its public
// key, and the password.
type ticket struct {
	address, fingerprint, password string
}

func (t ticket) String() string {
	return fmt.Sprintf("credence://%s@%s/%s", t.password, t.address, t.fingerprint)
}

func parseTicket(text string) (ticket, error) {
	parsed, err := url.Parse(text)
	if err != nil || parsed.Scheme != "credence" || parsed.User == nil || len(parsed.Path) != 1+2*ed25519.PublicKeySize {
		return ticket{}, errors.New("that is not a whole ticket; copy the line from the server's Workers page")
	}
	return ticket{address: parsed.Host, fingerprint: parsed.Path[1:], password: parsed.User.Username()}, nil
}

// dialer speaks a protocol over TLS to the one server that holds the ticket's key.
func (t ticket) dialer(protocol string) *tls.Dialer {
	return &tls.Dialer{NetDialer: &net.Dialer{Timeout: 5 * time.Second}, Config: &tls.Config{
		MinVersion: tls.VersionTLS13, NextProtos: []string{protocol},
		// The pinned key stands in for a certificate authority.
		InsecureSkipVerify: true,
		VerifyConnection: func(state tls.ConnectionState) error {
			if key, ok := state.PeerCertificates[0].PublicKey.(ed25519.PublicKey); !ok || hex.EncodeToString(key) != t.fingerprint {
				return errors.New("the server there is not the one that issued the ticket")
			}
			return nil
		},
	}}
}
