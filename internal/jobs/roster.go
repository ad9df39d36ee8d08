package jobs

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"credence/internal/db"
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
	seen         time.Time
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
}

// greet returns the answer to a worker, and the trials that it is running.
func (r *roster) greet(greeting []byte, consumer string) (welcome, []db.TrialKey) {
	var w Worker
	if err := json.Unmarshal(greeting, &w); err != nil {
		return welcome{Refusal: err.Error()}, nil
	}
	if w.Version != version.String() {
		return welcome{Refusal: fmt.Sprintf("it runs Credence %s and this worker %s; results agree only on one version", version.String(), w.Version)}, nil
	}
	r.mutex.Lock()
	defer r.mutex.Unlock()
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

func (r *roster) slots() (total int) {
	for _, w := range r.live() {
		total += w.Slots
	}
	return total
}

// Workers returns the workers that are connected, by name.
func (r *Runner) Workers() []Worker { return r.dispatcher.roster.live() }
