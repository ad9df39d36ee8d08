package auth

import (
	"crypto/sha256"
	"fmt"
	"net/netip"
	"sync"
	"time"

	"github.com/hashicorp/golang-lru/v2/simplelru"

	"credence/internal/db"
)

// How many wrong passwords pass in a window.
const (
	window          = 10 * time.Minute
	triesPerAddress = 30
	// triesPerPair is for one name from one address, so that a guesser shuts out only itself.
	triesPerPair = 10
	// triesPerName is for all the addresses together from which a name has not signed in.
	triesPerName = 50
)

type tally struct {
	tries int
	ends  time.Time
}

// limiter counts a try before its password is checked, so that tries sent at
// once cannot outrun it.
type limiter struct {
	mu      sync.Mutex
	tallies *simplelru.LRU[string, *tally]
	// familiar holds the pairs that have given the right password.
	familiar *simplelru.LRU[string, struct{}]
}

func newLimiter() *limiter {
	tallies, _ := simplelru.NewLRU[string, *tally](1<<16, nil) // Only a size below 1 fails.
	familiar, _ := simplelru.NewLRU[string, struct{}](1<<16, nil)
	return &limiter{tallies: tallies, familiar: familiar}
}

func (l *limiter) tally(key string, now time.Time) *tally {
	t, known := l.tallies.Get(key)
	if !known || !now.Before(t.ends) {
		t = &tally{ends: now.Add(window)}
		l.tallies.Add(key, t)
	}
	return t
}

// take counts a try, if one is left. Forgive takes it back, for a right password.
// A name's tries count against its password's hash, so a new password starts afresh.
func (l *limiter) take(name, passwordHash, address string, now time.Time) (forgive func(), allowed bool) {
	nameKey := fmt.Sprintf("name %x%s", sha256.Sum256([]byte(db.FoldName(name))), passwordHash)
	pairKey := nameKey + " from " + network(address)
	l.mu.Lock()
	defer l.mu.Unlock()
	// An address with no try left must not push names out of the table.
	byAddress := l.tally("address "+network(address), now)
	if byAddress.tries >= triesPerAddress {
		return nil, false
	}
	byPair, byName := l.tally(pairKey, now), l.tally(nameKey, now)
	if byPair.tries >= triesPerPair || (byName.tries >= triesPerName && !l.familiar.Contains(pairKey)) {
		return nil, false
	}
	count := func(tries int) {
		byAddress.tries += tries
		byPair.tries += tries
		byName.tries += tries
	}
	count(1)
	return func() {
		l.mu.Lock()
		defer l.mu.Unlock()
		count(-1)
		l.familiar.Add(pairKey, struct{}{})
	}, true
}

// network returns an IPv4 address, or the /64 of an IPv6 one, as one machine
// can use all of that.
func network(address string) string {
	ip, _ := netip.ParseAddr(address)
	if ip = ip.Unmap(); ip.Is6() {
		return netip.PrefixFrom(ip, 64).Masked().String()
	}
	return ip.String()
}
