package features

// recentCount counts occurrences over the short span.
type recentCount struct{ times []int64 }

// step moves on to now, notes whether something occurred, and returns the
// number of occurrences within the span.
func (c *recentCount) step(now int64, occurred bool) float64 {
	if occurred {
		c.times = append(c.times, now)
	}
	for len(c.times) > 0 && now-c.times[0] >= shortSpan {
		c.times = c.times[1:]
	}
	return float64(len(c.times))
}

// recentKeys remembers when each key was last added, over the long span.
type recentKeys[K comparable] struct {
	latest map[K]int64
	queue  []stamped[K]
}

type stamped[K comparable] struct {
	time int64
	key  K
}

func (r *recentKeys[K]) add(now int64, key K) {
	r.expire(now)
	r.latest[key] = now
	r.queue = append(r.queue, stamped[K]{now, key})
}

// take forgets key, and returns when it was last added if that was within the span.
func (r *recentKeys[K]) take(now int64, key K) (int64, bool) {
	r.expire(now)
	added, ok := r.latest[key]
	delete(r.latest, key)
	return added, ok
}

func (r *recentKeys[K]) expire(now int64) {
	for ; len(r.queue) > 0 && now-r.queue[0].time >= longSpan; r.queue = r.queue[1:] {
		if oldest := r.queue[0]; r.latest[oldest.key] == oldest.time {
			delete(r.latest, oldest.key)
		}
	}
}
