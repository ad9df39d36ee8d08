// Package seed derives independent random streams from one seed, by name, so
// that no result depends on the order in which work is done.
package seed

import (
	"crypto/sha256"
	"encoding/binary"
	"math/rand/v2"
)

// Derive returns the seed of the part of a computation that names identify.
func Derive(parent uint64, names ...string) uint64 {
	message := binary.LittleEndian.AppendUint64(make([]byte, 0, 128), parent)
	for _, name := range names {
		message = append(binary.AppendUvarint(message, uint64(len(name))), name...)
	}
	sum := sha256.Sum256(message)
	return binary.LittleEndian.Uint64(sum[:])
}

// Rand returns the random stream of the part that names identify.
func Rand(parent uint64, names ...string) *rand.Rand {
	return rand.New(rand.NewPCG(parent, Derive(parent, names...)))
}
