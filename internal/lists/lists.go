// Package lists converts, filters and groups slices.
package lists

import (
	"cmp"
	"slices"
)

// Map returns what each of the items converts to. It is never nil, which JSON would write as null.
func Map[T, U any](items []T, convert func(T) U) []U {
	converted := make([]U, len(items))
	for i, item := range items {
		converted[i] = convert(item)
	}
	return converted
}

// At returns the items at the given indices.
func At[T any](items []T, indices []int) []T {
	picked := make([]T, len(indices))
	for i, index := range indices {
		picked[i] = items[index]
	}
	return picked
}

// Positions maps each of the items to its index.
func Positions[T comparable](items []T) map[T]int {
	positions := make(map[T]int, len(items))
	for i, item := range items {
		positions[item] = i
	}
	return positions
}

// Where returns the items that pass a test.
func Where[S ~[]T, T any](items S, keep func(T) bool) (kept S) {
	for _, item := range items {
		if keep(item) {
			kept = append(kept, item)
		}
	}
	return kept
}

// Distinct returns each of the items once, in ascending order.
func Distinct[T cmp.Ordered](items []T) []T {
	return slices.Compact(slices.Sorted(slices.Values(items)))
}

// Group is the items that share a key.
type Group[K comparable, T any] struct {
	Key   K
	Items []T
}

// GroupBy groups items by key, in the order in which keys first appear.
func GroupBy[K comparable, T any](items []T, key func(T) K) []Group[K, T] {
	var groups []Group[K, T]
	positions := map[K]int{}
	for _, item := range items {
		k := key(item)
		at, seen := positions[k]
		if !seen {
			at, positions[k] = len(groups), len(groups)
			groups = append(groups, Group[K, T]{Key: k})
		}
		groups[at].Items = append(groups[at].Items, item)
	}
	return groups
}

// Spaced returns at most so many of the items, evenly spaced from the first to the last.
func Spaced[T any](items []T, most int) []T {
	if len(items) <= most {
		return items
	}
	kept := make([]T, most)
	for i := range kept {
		kept[i] = items[i*(len(items)-1)/(most-1)]
	}
	return kept
}

// Padded appends a filler to the items until they have a length.
func Padded[T any](items []T, length int, filler T) []T {
	for items = slices.Grow(items, length-len(items)); len(items) < length; {
		items = append(items, filler)
	}
	return items
}
