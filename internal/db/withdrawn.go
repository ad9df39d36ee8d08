package db

import "sync"

// withdrawals tells requests in progress that what let them in may have ended.
type withdrawals struct {
	mu   sync.Mutex
	next chan struct{}
}

// Withdrawn returns a channel that closes when a session, a token or a link next
// ends, a person's access changes, or something is moved to the bin.
func (w *withdrawals) Withdrawn() <-chan struct{} {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.next == nil {
		w.next = make(chan struct{})
	}
	return w.next
}

// announceWithdrawal must follow the commit.
func (w *withdrawals) announceWithdrawal() {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.next != nil {
		close(w.next)
		w.next = nil
	}
}
