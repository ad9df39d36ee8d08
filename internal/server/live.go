package server

import (
	"context"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"github.com/a-h/templ"
	"github.com/gorilla/websocket"
	"github.com/labstack/echo/v4"

	"credence/internal/person"
)

const (
	// updatePause is the least time between two updates of a page.
	updatePause = 200 * time.Millisecond
	// A reader that takes longer than writeTimeout is dropped; its page
	// reconnects.
	writeTimeout = 10 * time.Second
	pingInterval = 30 * time.Second
)

// The zero Upgrader refuses a request whose Origin is not its Host.
var upgrader websocket.Upgrader

// frame is a page's HTML at one moment.
type frame struct {
	html []byte
	// changed closes when the HTML is out of date. It is nil in the last frame.
	changed <-chan struct{}
	// due, if set, is the earliest time for the next frame.
	due time.Time
}

func frameOf(ctx context.Context, page templ.Component, changed <-chan struct{}) (frame, error) {
	html, err := templ.ToGoHTML(ctx, page)
	return frame{html: []byte(html), changed: changed}, err
}

// stream sends whole frames over a websocket, never differences, so a slow
// reader skips some and a reconnected one misses nothing.
func (s common) stream(c echo.Context, pause time.Duration, next func(context.Context) (frame, error)) error {
	socket, err := upgrader.Upgrade(c.Response(), c.Request(), nil)
	if err != nil {
		return nil //nolint:nilerr // Upgrade has answered the client.
	}
	defer socket.Close()
	c.Response().Committed, c.Response().Status = true, http.StatusSwitchingProtocols
	s.viewers.Add(1)
	defer s.viewers.Add(-1)
	ctx, hangUp := context.WithCancel(c.Request().Context())
	defer hangUp()
	go func() {
		// Pages send nothing, but only reading notices that one has gone.
		_, _, _ = socket.NextReader()
		hangUp()
	}()
	send := func(kind int, data []byte) bool {
		return socket.SetWriteDeadline(time.Now().Add(writeTimeout)) == nil && socket.WriteMessage(kind, data) == nil
	}
	for ctx.Err() == nil {
		current, err := next(ctx)
		if err != nil {
			return err
		}
		rested := time.After(max(pause, time.Until(current.due)))
		if !send(websocket.TextMessage, current.html) || current.changed == nil {
			return nil
		}
		for changed := current.changed; changed != nil || rested != nil; {
			select {
			case <-ctx.Done():
				return nil
			case <-changed:
				changed = nil
			case <-rested:
				rested = nil
			case <-time.After(pingInterval):
				if !send(websocket.PingMessage, nil) {
					return nil
				}
			}
		}
	}
	return nil
}

// Watching a run must not take the cores from its trials, so its frames come
// less often as they take longer to draw, and as more viewers are sent them.
const (
	restPerDrawing = 15
	restPerViewer  = 10 * time.Millisecond
)

// feed draws one page's frames once for all its viewers. Left to their own
// clocks, each would find a busy run in another state, and draw that.
type feed struct {
	viewers atomic.Int64
	mutex   sync.Mutex
	latest  *frame
}

// audience is those who are shown the same frames.
type audience struct {
	role    person.Role
	address string
}

// streamShared is stream for a page that depends only on its address and on
// its viewer's role.
func (p runPages) streamShared(c echo.Context, draw func(context.Context) (frame, error)) error {
	ctx := c.Request().Context()
	f, err := p.feeds.Get(ctx, audience{person.Of(ctx).Role, c.Request().URL.RequestURI()}, func(context.Context) (*feed, error) { return &feed{}, nil })
	if err != nil {
		return err
	}
	f.viewers.Add(1)
	defer f.viewers.Add(-1)
	// A newcomer's page may be newer than a frame that is out of date.
	seen := f.outdated()
	return p.stream(c, updatePause, func(ctx context.Context) (_ frame, err error) {
		if seen, err = f.after(ctx, seen, draw); err != nil {
			return frame{}, err
		}
		return *seen, nil
	})
}

// outdated returns the latest frame, unless it is known to be current.
func (f *feed) outdated() *frame {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	if f.latest == nil || f.latest.changed == nil {
		return f.latest
	}
	select {
	case <-f.latest.changed:
		return f.latest
	default:
		return nil
	}
}

// after returns a frame newer than seen, and draws it if no other viewer has.
func (f *feed) after(ctx context.Context, seen *frame, draw func(context.Context) (frame, error)) (*frame, error) {
	if seen != nil {
		select {
		case <-ctx.Done():
			return nil, ctx.Err()
		case <-time.After(time.Until(seen.due)):
		}
	}
	f.mutex.Lock()
	defer f.mutex.Unlock()
	if f.latest != seen {
		return f.latest, nil
	}
	started := time.Now()
	drawn, err := draw(ctx)
	if err != nil {
		return nil, err
	}
	drawn.due = time.Now().Add(max(updatePause, restPerDrawing*time.Since(started)+time.Duration(f.viewers.Load())*restPerViewer))
	f.latest = &drawn
	return f.latest, nil
}
