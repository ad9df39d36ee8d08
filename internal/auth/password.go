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

// cost is that of one argon2id hash.
type cost struct {
	memoryKiB, passes uint32
	lanes             uint8
}

// New hashes have usualCost. A stored one may state up to maxCost, so that a
// damaged or foreign one cannot take the server's memory.
var usualCost, maxCost = cost{19 << 10, 2, 1}, cost{256 << 10, 16, 16}

const costFormat = "m=%d,t=%d,p=%d"

// keyBytes is the length of a new hash. A stored one may have half to twice that.
const keyBytes = 32

// hashing keeps a flood of sign-ins from taking the memory and cores of trials.
var hashing = semaphore.NewWeighted(2)

// derive returns a hash in the PHC string format.
func derive(ctx context.Context, password string, salt []byte, c cost, length int) (string, error) {
	if err := hashing.Acquire(ctx, 1); err != nil {
		return "", err
	}
	defer hashing.Release(1)
	key := argon2.IDKey([]byte(norm.NFC.String(password)), salt, c.passes, c.memoryKiB, c.lanes, uint32(length))
	encode := base64.RawStdEncoding.EncodeToString
	return fmt.Sprintf("$argon2id$v=%d$"+costFormat+"$%s$%s", argon2.Version, c.memoryKiB, c.passes, c.lanes, encode(salt), encode(key)), nil
}

func hashPassword(ctx context.Context, password string) (string, error) {
	if utf8.RuneCountInString(password) < person.MinPasswordLength {
		return "", refusal.Errorf("A password takes at least %d characters.", person.MinPasswordLength)
	}
	return derive(ctx, password, []byte(rand.Text()), usualCost, keyBytes)
}

// isPassword takes as long when there is no stored hash, which nothing matches.
func isPassword(ctx context.Context, password, stored string) (bool, error) {
	salt, c, length := parametersOf(stored)
	derived, err := derive(ctx, password, salt, c, length)
	return matches(derived, stored), err
}

// parametersOf gives the usual ones for a hash that is damaged or out of bounds, which then matches nothing.
func parametersOf(stored string) (salt []byte, c cost, length int) {
	if parts := strings.Split(stored, "$"); len(parts) == 6 {
		_, err := fmt.Sscanf(parts[3], costFormat, &c.memoryKiB, &c.passes, &c.lanes)
		affordable := c.memoryKiB <= maxCost.memoryKiB && c.passes <= maxCost.passes && c.lanes <= maxCost.lanes
		length = base64.RawStdEncoding.DecodedLen(len(parts[5]))
		if err == nil && c.passes > 0 && c.lanes > 0 && affordable && keyBytes/2 <= length && length <= 2*keyBytes {
			salt, _ = base64.RawStdEncoding.DecodeString(parts[4]) // A damaged salt matches nothing.
			return salt, c, length
		}
	}
	return nil, usualCost, keyBytes
}
