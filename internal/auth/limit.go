package auth

import (
	"net/netip"
	"sync"
	"time"

	"github.com/hashicorp/golang-lru/v2/simplelru"

	"credence/internal/db"
)

// How many wrong passwords pass in a window.
const (
	window          = 10 * time.Minute
	triesPerName    = 10
	triesPerAddress = 30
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
}

func newLimiter() *limiter {
	tallies, _ := simplelru.NewLRU[string, *tally](1<<16, nil) // Only a size below 1 fails.
	return &limiter{tallies: tallies}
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
func (l *limiter) take(name, address string, now time.Time) (forgive func(), allowed bool) {
	nameKey := "name " + string(hash(db.FoldName(name)))
	l.mu.Lock()
	defer l.mu.Unlock()
	// An address with no try left must not push names out of the table.
	byAddress := l.tally("address "+network(address), now)
	if byAddress.tries >= triesPerAddress {
		return nil, false
	}
	byName := l.tally(nameKey, now)
	if byName.tries >= triesPerName {
		return nil, false
	}
	byAddress.tries++
	byName.tries++
	return func() {
		l.mu.Lock()
		defer l.mu.Unlock()
		byAddress.tries--
		byName.tries--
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
