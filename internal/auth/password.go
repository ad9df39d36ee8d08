package auth

import (
	"context"
	"crypto/rand"
	"encoding/base64"
	"fmt"
	"strings"
	"unicode/utf8"

	"credence/internal/person"
	"credence/internal/refusal"

	"golang.org/x/crypto/argon2"
	"golang.org/x/sync/semaphore"
	"golang.org/x/text/unicode/norm"
)

// The cost of one argon2id hash.
const (
	memoryKiB = 19 << 10
	passes    = 2
	lanes     = 1
)

// hashing keeps a flood of sign-ins from taking the memory and cores of trials.
var hashing = semaphore.NewWeighted(2)

// derive returns a hash in the PHC string format.
func derive(ctx context.Context, password string, salt []byte) (string, error) {
	if err := hashing.Acquire(ctx, 1); err != nil {
		return "", err
	}
	defer hashing.Release(1)
	key := argon2.IDKey([]byte(norm.NFC.String(password)), salt, passes, memoryKiB, lanes, 32)
	encode := base64.RawStdEncoding.EncodeToString
	return fmt.Sprintf("$argon2id$v=%d$m=%d,t=%d,p=%d$%s$%s", argon2.Version, memoryKiB, passes, lanes, encode(salt), encode(key)), nil
}

func hashPassword(ctx context.Context, password string) (string, error) {
	if utf8.RuneCountInString(password) < person.MinPasswordLength {
		return "", refusal.Errorf("A password takes at least %d characters.", person.MinPasswordLength)
	}
	return derive(ctx, password, []byte(rand.Text()))
}

// isPassword takes as long when there is no stored hash, which nothing matches.
func isPassword(ctx context.Context, password, stored string) (bool, error) {
	var salt []byte
	if parts := strings.Split(stored, "$"); len(parts) == 6 {
		salt, _ = base64.RawStdEncoding.DecodeString(parts[4]) // A damaged salt matches nothing.
	}
	derived, err := derive(ctx, password, salt)
	return matches(derived, stored), err
}
