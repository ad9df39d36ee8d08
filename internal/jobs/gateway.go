package jobs

import (
	"context"
	"crypto/subtle"
	"crypto/tls"
	"io"
	"log/slog"
	"net"
	"net/http"
	"strconv"
	"time"

	"credence/internal/refusal"
)

// The protocols on the workers' port, told apart by TLS's ALPN.
const natsProtocol, httpProtocol = "nats", "http/1.1"

// maxOutcomeBytes bounds what a worker may store.
const maxOutcomeBytes = 1 << 30

// serveWorkers gives remote workers NATS and the blobs on one TLS port, until
// ctx ends.
func (r *Runner) serveWorkers(ctx context.Context) {
	routes := http.NewServeMux()
	routes.HandleFunc("GET /blobs/{hash}", func(w http.ResponseWriter, request *http.Request) {
		path, err := r.Blobs.Path(request.PathValue("hash"))
		if err != nil {
			http.Error(w, err.Error(), http.StatusNotFound)
			return
		}
		http.ServeFile(w, request, path)
	})
	routes.HandleFunc("POST /blobs", func(w http.ResponseWriter, request *http.Request) {
		stored, err := r.Library.Upload(request.Context(), "", http.MaxBytesReader(w, request.Body, maxOutcomeBytes))
		switch {
		case refusal.IsDiskFull(err): // no fault of the trial: a worker that is cut off sends it again
			r.holdBlob(1)
			time.AfterFunc(3*heartbeat, func() { r.holdBlob(-1) })
			panic(http.ErrAbortHandler)
		case err != nil:
			http.Error(w, err.Error(), http.StatusInsufficientStorage)
		default:
			_, _ = io.WriteString(w, stored.SHA256)
		}
	})
	gateway := &http.Server{
		ReadHeaderTimeout: 30 * time.Second, ErrorLog: slog.NewLogLogger(slog.Default().Handler(), slog.LevelDebug),
		Handler: http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
			if _, password, _ := request.BasicAuth(); subtle.ConstantTimeCompare([]byte(password), []byte(r.identity.password)) != 1 {
				http.Error(w, "wrong ticket", http.StatusUnauthorized)
				return
			}
			routes.ServeHTTP(w, request)
		}),
		TLSNextProto: map[string]func(*http.Server, *tls.Conn, http.Handler){natsProtocol: func(_ *http.Server, outer *tls.Conn, _ http.Handler) {
			inner, err := r.dispatcher.broker.server.InProcessConn()
			if err != nil {
				return
			}
			go func() {
				_, _ = io.Copy(inner, outer)
				inner.Close()
			}()
			_, _ = io.Copy(outer, inner)
			inner.Close()
		}},
	}
	context.AfterFunc(ctx, func() { gateway.Close() })
	_ = gateway.Serve(tls.NewListener(r.Listener, &tls.Config{
		MinVersion: tls.VersionTLS13, Certificates: []tls.Certificate{r.identity.certificate}, NextProtos: []string{natsProtocol, httpProtocol},
	}))
}

// Ticket returns what `credence worker` needs, or "" if the server does not
// listen for workers. The host is used where it listens on every address.
func (r *Runner) Ticket(host string) string {
	if r.Listener == nil {
		return ""
	}
	address := r.Listener.Addr().(*net.TCPAddr)
	if !address.IP.IsUnspecified() {
		host = address.IP.String()
	}
	return ticket{net.JoinHostPort(host, strconv.Itoa(address.Port)), r.identity.fingerprint, r.identity.password}.String()
}
