package memo

import (
	"runtime"
	"runtime/debug"
)

// maxIdleBytes is the heap that a process without trials may have and still keep their inputs.
const maxIdleBytes = 64 << 20

var inputs []interface{ clear() }

// Inputs is New for a package's variable that holds what trials have read, which Rest may drop.
func Inputs[K comparable, V any](size int) *Cache[K, V] { return WeighedInputs[K, V](size, 0, nil) }

// WeighedInputs is Inputs with the budget of NewWeighed.
func WeighedInputs[K comparable, V any](size, budget int, weigh func(V) int) *Cache[K, V] {
	c := NewWeighed[K](size, budget, weigh)
	inputs = append(inputs, c)
	return c
}

func (c *Cache[K, V]) clear() {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	c.values.Purge()
}

// Rest gives back to the system what the last trials took. Small inputs stay for the next run.
func Rest() {
	var heap runtime.MemStats
	runtime.GC()
	if runtime.ReadMemStats(&heap); heap.HeapAlloc > maxIdleBytes {
		for _, cache := range inputs {
			cache.clear()
		}
	}
	debug.FreeOSMemory()
}
