package jobs

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"net/http"
	"sync"
	"time"

	"github.com/nats-io/nats.go"

	"credence/internal/blob"
	"credence/internal/halt"
	"credence/internal/memo"
	"credence/internal/method"
	"credence/internal/version"
)

// Remote is a worker on another machine.
type Remote struct {
	// Ticket comes from the server's Workers page.
	Ticket, Name string
	Slots        int
	Methods      method.Set
	// Cache keeps the inputs that it fetched.
	Cache *blob.Store
}

// Work runs the server's trials until ctx ends or the server refuses the
// worker. It outlasts restarts of the server, and calls joined once it is in.
func (r Remote) Work(ctx context.Context, joined func()) error {
	t, err := parseTicket(r.Ticket)
	if err != nil {
		return err
	}
	conn, err := t.connect()
	if err != nil {
		return fmt.Errorf("cannot join %s: %w", t.address, err)
	}
	defer conn.Close()
	blobs := &remoteBlobs{ticket: t, cache: r.Cache, client: &http.Client{Transport: &http.Transport{DialTLSContext: t.dialer(httpProtocol).DialContext}}}
	self := Worker{Name: r.Name, Version: version.String(), Slots: r.Slots, Methods: r.Methods}
	w := &worker{Worker: self, conn: conn, locate: blobs.locate, store: blobs.store}
	w.idle = time.AfterFunc(restAfter, memo.Rest) // The server does this for its own worker, when the last run ends.
	return w.work(ctx, joined)
}

func (t ticket) connect() (*nats.Conn, error) {
	return nats.Connect(t.address, nats.SetCustomDialer(t.dialer(natsProtocol)), nats.SkipHostLookup(),
		nats.UserInfo(workerUser, t.password), nats.CustomInboxPrefix(workerInbox),
		nats.MaxReconnects(-1), nats.ReconnectWait(200*time.Millisecond), nats.PingInterval(5*time.Second))
}

// remoteBlobs reaches the server's blobs by hash.
type remoteBlobs struct {
	ticket
	client *http.Client
	cache  *blob.Store
	// fetching keeps two trials from downloading one input.
	fetching sync.Mutex
}

// call waits out a restart of the server, which is no fault of the trial.
func (b *remoteBlobs) call(ctx context.Context, method, path string, body []byte, read func(io.Reader) error) error {
	for {
		request, err := http.NewRequestWithContext(ctx, method, "https://"+b.address+path, bytes.NewReader(body))
		if err != nil {
			return err
		}
		request.SetBasicAuth(workerUser, b.password)
		if response, err := b.client.Do(request); err == nil {
			if response.StatusCode != http.StatusOK {
				reason, _ := io.ReadAll(io.LimitReader(response.Body, 1024))
				response.Body.Close()
				return fmt.Errorf("the server says: %s", bytes.TrimSpace(reason))
			}
			download := &watchedReader{Reader: response.Body}
			err = read(download)
			response.Body.Close()
			if !download.broken {
				return err
			}
		}
		if !halt.Pause(ctx, heartbeat) {
			return ctx.Err()
		}
	}
}

// watchedReader tells a broken download from a failure to keep it.
type watchedReader struct {
	io.Reader
	broken bool
}

func (r *watchedReader) Read(p []byte) (int, error) {
	n, err := r.Reader.Read(p)
	r.broken = err != nil && err != io.EOF
	return n, err
}

func (b *remoteBlobs) locate(ctx context.Context, hash string) (string, error) {
	b.fetching.Lock()
	defer b.fetching.Unlock()
	if path, err := b.cache.Path(hash); err == nil {
		return path, nil
	}
	err := b.call(ctx, http.MethodGet, "/blobs/"+hash, nil, func(content io.Reader) error {
		_, err := b.cache.Put(ctx, blob.From(content))
		return err
	})
	if err != nil {
		return "", err
	}
	// The cache names a file by its own hash, so a damaged one is not found.
	return b.cache.Path(hash)
}

func (b *remoteBlobs) store(ctx context.Context, content []byte) (string, error) {
	var hash []byte
	err := b.call(ctx, http.MethodPost, "/blobs", content, func(answer io.Reader) (err error) {
		hash, err = io.ReadAll(answer)
		return err
	})
	return string(hash), err
}
