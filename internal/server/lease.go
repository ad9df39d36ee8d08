package server

import (
	"context"
	"errors"
	"io"
	"net/http"
	"sync"
	"time"

	"github.com/labstack/echo/v4"
)

// expiryCheck is how often a lease is checked unprompted, as sessions expire without a word.
const expiryCheck = time.Minute

// lapse is why a request was cut off.
type lapse struct{ error }

// lease lets a request go on for as long as what let it in still holds.
type lease struct {
	next  func() <-chan struct{}
	holds func(context.Context) error
	ctx   context.Context
	end   context.CancelCauseFunc

	mu sync.Mutex
	// withdrawn closes when holds is due again. It is nil once the lease is released.
	withdrawn <-chan struct{}
}

// while serves a request, and cuts it off when holds fails: a GET until it is
// answered, and any other until its body has arrived. From there on a change is
// carried through, since it may be what ends its sender's access.
// Holds runs on other goroutines too, and so must not use c.
func (s common) while(c echo.Context, holds func(context.Context) error, serve echo.HandlerFunc) error {
	request := c.Request()
	if request.Method != http.MethodGet && request.ContentLength == 0 {
		return serve(c)
	}
	l := &lease{next: s.withdrawn, holds: holds, withdrawn: s.withdrawn()}
	if err := holds(request.Context()); err != nil {
		return err
	}
	// A server ends a request's context when it has been served.
	l.ctx, l.end = context.WithCancelCause(request.Context())
	defer l.release()
	go l.watch()
	request = request.WithContext(l.ctx)
	c.SetRequest(request)
	connection := http.NewResponseController(c.Response().Writer)
	if request.Method != http.MethodGet {
		request.Body = leasedBody{request.Body, l, connection}
		return serve(c)
	}
	stop := func() bool { return false }
	defer func() { stop() }()
	c.Response().Before(func() {
		if c.Response().Status < http.StatusBadRequest {
			stop = l.onLapse(connection.SetWriteDeadline)
		}
	})
	return serve(c)
}

func (l *lease) release() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.withdrawn = nil
}

// check asks holds again, if it is due or something has been withdrawn, and returns what to wait for next.
func (l *lease) check(due bool) <-chan struct{} {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.withdrawn == nil || (!due && l.withdrawn == l.next()) {
		return l.withdrawn
	}
	l.withdrawn = l.next()
	if err := l.holds(l.ctx); err != nil {
		l.end(lapse{err})
	}
	return l.withdrawn
}

func (l *lease) watch() {
	for withdrawn := l.check(false); withdrawn != nil; {
		select {
		case <-l.ctx.Done():
			return
		case <-withdrawn:
			withdrawn = l.check(false)
		case <-time.After(expiryCheck):
			withdrawn = l.check(true)
		}
	}
}

// onLapse wakes a read or a write that waits for the other side.
func (l *lease) onLapse(setDeadline func(time.Time) error) (stop func() bool) {
	return context.AfterFunc(l.ctx, func() {
		if lapseOf(l.ctx) != nil {
			_ = setDeadline(time.Now()) // It fails only if the connection is gone.
		}
	})
}

func lapseOf(ctx context.Context) error {
	cause, _ := errors.AsType[lapse](context.Cause(ctx))
	return cause.error
}

// leasedBody gives nothing that arrived after its lease had lapsed.
type leasedBody struct {
	io.ReadCloser
	lease      *lease
	connection *http.ResponseController
}

func (b leasedBody) Read(p []byte) (int, error) {
	defer b.lease.onLapse(b.connection.SetReadDeadline)()
	n, err := b.ReadCloser.Read(p)
	b.lease.check(false)
	if cause := lapseOf(b.lease.ctx); cause != nil {
		return 0, cause
	}
	if err != nil {
		b.lease.release()
	}
	return n, err
}

// orLapse returns why a request was cut off, of which its own error is only an effect.
func orLapse(c echo.Context, err error) error {
	cause := lapseOf(c.Request().Context())
	if cause == nil {
		return err
	}
	c.Response().Header().Set(echo.HeaderConnection, "close")
	return cause
}
