package experiment

import "sync"

// Derived holds what is computed from one state of a run's results, whatever its readers select.
type Derived struct{ values sync.Map }

// Once returns the value of a name, which all readers share and none may change.
// Without a Derived it is computed each time.
func Once[V any](d *Derived, name string, compute func() V) V {
	if d == nil {
		return compute()
	}
	once, _ := d.values.LoadOrStore(name, sync.OnceValue(compute))
	return once.(func() V)()
}
