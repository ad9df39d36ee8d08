// Package memo remembers the few most recent results of a costly function.
package memo

import (
	"context"
	"fmt"

	lru "github.com/hashicorp/golang-lru/v2"
	"golang.org/x/sync/singleflight"
)

// Cache holds values by key. Callers that ask for one key at the same time
// share one computation. Errors are not kept.
type Cache[V any] struct {
	values  *lru.Cache[string, V]
	flights singleflight.Group
}

// New returns a cache of at most size values; size must be positive.
func New[V any](size int) *Cache[V] {
	values, err := lru.New[string, V](size)
	if err != nil {
		panic(err)
	}
	return &Cache[V]{values: values}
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
			c.values.Add(key, computed)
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
