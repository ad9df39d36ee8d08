package jobs

import "sync"

// changes tells watchers that a run has changed. It never waits for one: a
// watcher that is busy learns of many changes as one.
type changes struct {
	mutex sync.Mutex
	next  map[int64]chan struct{}
}

// watch returns a channel that closes at the run's next change.
func (c *changes) watch(run int64) <-chan struct{} {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if c.next[run] == nil {
		c.next[run] = make(chan struct{})
	}
	return c.next[run]
}

func (c *changes) announce(run int64) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if watched, ok := c.next[run]; ok {
		close(watched)
		delete(c.next, run)
	}
}
