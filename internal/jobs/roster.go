package jobs

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"credence/internal/db"
	"credence/internal/lists"
	"credence/internal/method"
	"credence/internal/version"
)

// Worker is what a worker last said of itself.
type Worker struct {
	// ID is new at each start of its process.
	ID           string        `json:"id"`
	Name         string        `json:"name"`
	Version      string        `json:"version"`
	Architecture string        `json:"architecture"`
	Slots        int           `json:"slots"`
	Running      []db.TrialKey `json:"running"`
	Finished     int           `json:"finished"`
	// Methods lack their commands, which never leave the worker.
	Methods method.Set `json:"methods,omitempty"`
	seen    time.Time
}

// queue is shared by the workers that have the same methods.
func (w Worker) queue() string {
	hash := sha256.Sum256(encode(lists.Distinct(lists.Map(w.Methods, method.Method.String))))
	return hex.EncodeToString(hash[:8])
}

// welcome answers a worker's greeting.
type welcome struct {
	// Consumer is new at each start of the server, so that an ack from before
	// it can never be taken for that of another trial.
	Consumer string `json:"consumer"`
	Refusal  string `json:"refusal,omitempty"`
}

// roster is the workers that were heard lately.
type roster struct {
	mutex   sync.Mutex
	workers map[string]Worker
	// offered holds the latest of each method that a worker has had since the start.
	offered method.Set
}

// greet returns the answer to a worker, and the trials that it is running.
func (r *roster) greet(greeting []byte, consumerOf func(queue string) (string, error)) (welcome, []db.TrialKey) {
	var w Worker
	if err := json.Unmarshal(greeting, &w); err != nil {
		return welcome{Refusal: err.Error()}, nil
	}
	if w.Version != version.String() {
		return welcome{Refusal: fmt.Sprintf("it runs Credence %s and this worker %s; results agree only on one version", version.String(), w.Version)}, nil
	}
	consumer, err := consumerOf(w.queue())
	if err != nil {
		return welcome{Refusal: err.Error()}, nil
	}
	r.mutex.Lock()
	defer r.mutex.Unlock()
	if _, known := r.workers[w.ID]; !known {
		r.offered = slices.Concat(w.Methods, lists.Where(r.offered, func(m method.Method) bool { _, has := w.Methods.Find(m.Role, m.Name); return !has }))
	}
	w.seen = time.Now()
	r.workers[w.ID] = w
	return welcome{Consumer: consumer}, w.Running
}

func (r *roster) remove(id string) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	delete(r.workers, id)
}

func (r *roster) live() []Worker {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	maps.DeleteFunc(r.workers, func(_ string, w Worker) bool { return time.Since(w.seen) > ackWait })
	return slices.SortedFunc(maps.Values(r.workers), func(a, b Worker) int { return cmp.Or(cmp.Compare(a.Name, b.Name), cmp.Compare(a.ID, b.ID)) })
}

// pools returns the live workers by queue, those with fewest methods first, so that they take the trials that any could run.
func (r *roster) pools() (pools []pool) {
	for _, alike := range lists.GroupBy(r.live(), Worker.queue) {
		p := pool{queue: alike.Key, has: lists.Map(alike.Items[0].Methods, method.Method.String)}
		for _, w := range alike.Items {
			p.slots += w.Slots
		}
		pools = append(pools, p)
	}
	slices.SortStableFunc(pools, func(a, b pool) int { return len(a.has) - len(b.has) })
	return pools
}

// Offered returns the methods that a spec may name: this process's, those of the connected workers, and those of any that has left.
func (r *Runner) Offered() method.Set {
	roster, offered := r.dispatcher.roster, slices.Clone(r.Methods)
	for _, w := range roster.live() {
		offered = append(offered, w.Methods...)
	}
	roster.mutex.Lock()
	defer roster.mutex.Unlock()
	return append(offered, roster.offered...)
}

// Workers returns the workers that are connected, by name.
func (r *Runner) Workers() []Worker { return r.dispatcher.roster.live() }
