// Package memo remembers the few most recent results of a costly function.
package memo

import (
	"context"
	"fmt"
	"sync"

	"github.com/hashicorp/golang-lru/v2/simplelru"
)

// Cache holds values by key. Callers that ask for one key at the same time
// share one computation. Errors are not kept.
type Cache[K comparable, V any] struct {
	mutex   sync.Mutex
	values  *simplelru.LRU[K, V]
	flights map[K]*flight[V]
	// weigh is nil unless the values have a budget.
	weigh  func(V) int
	budget int
}

// flight is a computation, whose value and err are set once done is closed.
type flight[V any] struct {
	callers int
	cancel  context.CancelFunc
	done    chan struct{}
	value   V
	err     error
}

// New returns a cache of at most size values; size must be positive.
func New[K comparable, V any](size int) *Cache[K, V] {
	values, _ := simplelru.NewLRU[K, V](size, nil) // Only a size below 1 fails.
	return &Cache[K, V]{values: values, flights: map[K]*flight[V]{}}
}

// NewWeighed is New for values that differ much in size. It also drops the
// oldest while their weights add up to more than budget, but keeps the last one.
func NewWeighed[K comparable, V any](size, budget int, weigh func(V) int) *Cache[K, V] {
	c := New[K, V](size)
	c.budget, c.weigh = budget, weigh
	return c
}

func (c *Cache[K, V]) keep(key K, value V) {
	c.values.Add(key, value)
	if c.weigh == nil {
		return
	}
	total := 0
	for _, kept := range c.values.Values() {
		total += c.weigh(kept)
	}
	for total > c.budget && c.values.Len() > 1 {
		_, dropped, _ := c.values.RemoveOldest()
		total -= c.weigh(dropped)
	}
}

// Get returns the value for key, computing it if need be. The computation is
// cancelled when the last caller that waits for it is.
func (c *Cache[K, V]) Get(ctx context.Context, key K, compute func(context.Context) (V, error)) (V, error) {
	c.mutex.Lock()
	value, found := c.values.Get(key)
	if found {
		c.mutex.Unlock()
		return value, nil
	}
	f := c.flights[key]
	if f == nil {
		shared, cancel := context.WithCancel(context.WithoutCancel(ctx))
		f = &flight[V]{cancel: cancel, done: make(chan struct{})}
		c.flights[key] = f
		go c.fly(shared, key, f, compute)
	}
	f.callers++
	c.mutex.Unlock()
	select {
	case <-f.done:
		return f.value, f.err
	case <-ctx.Done():
		c.leave(key, f)
		return value, ctx.Err()
	}
}

// Forget drops a key's value, and will not keep one that is being computed.
func (c *Cache[K, V]) Forget(key K) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	c.values.Remove(key)
	delete(c.flights, key)
}

func (c *Cache[K, V]) fly(ctx context.Context, key K, f *flight[V], compute func(context.Context) (V, error)) {
	defer func() {
		// No caller could recover a panic of this goroutine.
		if cause := recover(); cause != nil {
			f.err = fmt.Errorf("internal error: %v", cause)
		}
		c.mutex.Lock()
		defer c.mutex.Unlock()
		if c.flights[key] == f {
			delete(c.flights, key)
			if f.err == nil {
				c.keep(key, f.value)
			}
		}
		close(f.done)
	}()
	f.value, f.err = compute(ctx)
}

func (c *Cache[K, V]) leave(key K, f *flight[V]) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if f.callers--; f.callers == 0 && c.flights[key] == f {
		delete(c.flights, key)
		f.cancel()
	}
}
