package jobs

import "sync"

// changes tells watchers that a run has changed. It never waits for one: a
// watcher that is busy learns of many changes as one.
type changes struct {
	mutex    sync.Mutex
	next     map[int64]chan struct{}
	previews map[int64][]byte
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

func (c *changes) setPreview(run int64, detail []byte) {
	c.mutex.Lock()
	if c.previews[run] = detail; detail == nil {
		delete(c.previews, run)
	}
	c.mutex.Unlock()
	c.announce(run)
}

func (c *changes) preview(run int64) []byte {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	return c.previews[run]
}
