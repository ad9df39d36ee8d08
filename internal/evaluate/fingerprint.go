package evaluate

import "fmt"

// Fingerprint is equal for tallies of the same windows with the same true labels, whatever was decided.
// Runs store it and compare it with that of later releases, so it must never change.
func (t *Tally) Fingerprint() string { return fmt.Sprintf("%016x", mix(t.digest^uint64(t.Length))) }

func digested(digest uint64, w Judged) uint64 {
	if digest = mix(digest ^ uint64(w.Start)); w.Attack {
		return ^digest
	}
	return digest
}

// mix is a step of SplitMix64. A hash.Hash would allocate, and a Tally could not be copied.
func mix(x uint64) uint64 {
	x += 0x9e3779b97f4a7c15
	x = (x ^ x>>30) * 0xbf58476d1ce4e5b9
	x = (x ^ x>>27) * 0x94d049bb133111eb
	return x ^ x>>31
}
