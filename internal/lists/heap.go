package lists

import "container/heap"

// Heap hands out its items, those that come before others first.
type Heap[T any] struct{ inner *heapItems[T] }

// NewHeap returns an empty heap with that order.
func NewHeap[T any](before func(a, b T) bool) Heap[T] { return Heap[T]{&heapItems[T]{before: before}} }

// Len returns the number of items.
func (h Heap[T]) Len() int { return len(h.inner.items) }

// Push adds an item.
func (h Heap[T]) Push(item T) {
	h.inner.items = append(h.inner.items, item)
	heap.Fix(h.inner, h.Len()-1)
}

// First returns the first item.
func (h Heap[T]) First() T { return h.inner.items[0] }

// Pop removes and returns the first item.
func (h Heap[T]) Pop() T {
	first := h.inner.items[0]
	heap.Pop(h.inner)
	return first
}

// heapItems passes no item through an interface, which would allocate.
type heapItems[T any] struct {
	items  []T
	before func(a, b T) bool
}

func (h *heapItems[T]) Len() int           { return len(h.items) }
func (h *heapItems[T]) Less(i, j int) bool { return h.before(h.items[i], h.items[j]) }
func (h *heapItems[T]) Swap(i, j int)      { h.items[i], h.items[j] = h.items[j], h.items[i] }
func (h *heapItems[T]) Push(item any)      { h.items = append(h.items, item.(T)) }
func (h *heapItems[T]) Pop() any           { h.items = h.items[:len(h.items)-1]; return nil }
