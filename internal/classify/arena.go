package classify

import "sync"

// arena lends working memory that is used again, as clearing and collecting it would take a fifth of a small fit.
type arena struct {
	slabs []*slab
	free  []float32
}

type slab [1 << 18]float32

var slabs = sync.Pool{New: func() any { return new(slab) }}

// take returns n entries of any value, aligned for vector instructions.
func (a *arena) take(n int) (entries []float32) {
	const aligned = 16
	size := (n + aligned - 1) / aligned * aligned
	if size > len(slab{})/3 {
		return make([]float32, n)
	}
	if size > len(a.free) {
		a.slabs = append(a.slabs, slabs.Get().(*slab))
		a.free = a.slabs[len(a.slabs)-1][:]
	}
	entries, a.free = a.free[:n:n], a.free[size:]
	return entries
}

// release ends the use of all that was taken.
func (a *arena) release() {
	for _, s := range a.slabs {
		slabs.Put(s)
	}
	*a = arena{}
}
