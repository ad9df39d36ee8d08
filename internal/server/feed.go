package server

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"credence/internal/person"

	"github.com/labstack/echo/v4"
)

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
