// Package memo remembers the few most recent results of a costly function.
package memo

import (
	"context"
	"fmt"
	"sync"

	lru "github.com/hashicorp/golang-lru/v2"
	"golang.org/x/sync/singleflight"
)

// Cache holds values by key. Callers that ask for one key at the same time
// share one computation. Errors are not kept.
type Cache[V any] struct {
	values  *lru.Cache[string, V]
	flights singleflight.Group
	keeping sync.Mutex
	// weigh is nil unless the values have a budget.
	weigh  func(V) int
	budget int
}

// New returns a cache of at most size values; size must be positive.
func New[V any](size int) *Cache[V] {
	values, err := lru.New[string, V](size)
	if err != nil {
		panic(err)
	}
	return &Cache[V]{values: values}
}

// NewWeighed is New for values that differ much in size. It also drops the
// oldest while their weights add up to more than budget, but keeps the last one.
func NewWeighed[V any](size, budget int, weigh func(V) int) *Cache[V] {
	c := New[V](size)
	c.budget, c.weigh = budget, weigh
	return c
}

func (c *Cache[V]) keep(key string, value V) {
	c.keeping.Lock()
	defer c.keeping.Unlock()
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

// Get returns the value for key, computing it if need be. The computation
// outlives a cancelled caller, as others may be waiting for it.
func (c *Cache[V]) Get(ctx context.Context, key string, compute func(context.Context) (V, error)) (V, error) {
	value, found := c.values.Get(key)
	if found {
		return value, nil
	}
	flight := c.flights.DoChan(key, func() (result any, err error) {
		// DoChan would turn a panic into one that nobody can recover.
		defer func() {
			if cause := recover(); cause != nil {
				err = fmt.Errorf("internal error: %v", cause)
			}
		}()
		computed, err := compute(context.WithoutCancel(ctx))
		if err == nil {
			c.keep(key, computed)
		}
		return computed, err
	})
	select {
	case <-ctx.Done():
		return value, ctx.Err()
	case result := <-flight:
		if result.Err != nil {
			return value, result.Err
		}
		return result.Val.(V), nil
	}
}
