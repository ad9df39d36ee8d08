package server

import (
	"context"
	"net/http"
	"time"

	"github.com/a-h/templ"
	"github.com/gorilla/websocket"
	"github.com/labstack/echo/v4"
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
