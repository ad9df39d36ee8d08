package main

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"net/netip"
	"os"
	"time"

	"credence/internal/backup"
	"credence/internal/site"
)

type serveCommand struct {
	Addr           string         `default:"127.0.0.1:8080" help:"Address to listen on."`
	BasePath       string         `placeholder:"/PREFIX" help:"Path under which a reverse proxy shows the dashboard."`
	WorkersAddr    string         `placeholder:"HOST:PORT" help:"Address on which other machines may join as workers, over TLS."`
	NoLocalWorkers bool           `help:"Run no trials in this process."`
	TrustedProxy   []netip.Prefix `placeholder:"CIDR" help:"Reverse proxies whose X-Forwarded-For is believed, such as 127.0.0.1/32."`
	tlsFlags
	dataFlag
	methodsFlag
	threadsFlag
	logFlags
}

func (c serveCommand) Run(ctx context.Context, console console) (err error) {
	c.logTo(console.err)
	unlock, err := backup.Lock(c.Data)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, unlock()) }()
	listener, err := net.Listen("tcp", c.Addr)
	if err != nil {
		return fmt.Errorf("%w; choose another address with --addr", err)
	}
	defer listener.Close()
	listener, scheme, err := c.secure(listener)
	if err != nil {
		return err
	}
	address := *listener.Addr().(*net.TCPAddr)
	if address.IP.IsUnspecified() {
		address.IP = net.IPv4(127, 0, 0, 1)
	}
	config := site.Config{
		Data: c.Data, Origin: scheme + "://" + address.String(), BasePath: c.BasePath, Proxies: c.TrustedProxy,
		Token: os.Getenv("CREDENCE_TOKEN"), Methods: console.methods,
	}
	if !c.NoLocalWorkers {
		config.Slots = reserveProcessors(c.threads())
	}
	if c.WorkersAddr != "" {
		if config.Workers, err = net.Listen("tcp", c.WorkersAddr); err != nil {
			return fmt.Errorf("%w; choose another address with --workers-addr", err)
		}
	}
	dashboard, err := site.Open(ctx, config)
	if err != nil {
		return err
	}
	defer dashboard.Close()
	fmt.Fprintf(console.err, "Credence is running. Sign in at:\n\n  %s\n\n", dashboard.Link)
	return serve(ctx, listener, dashboard)
}

// serve answers requests until ctx ends, which also ends the websockets.
func serve(ctx context.Context, listener net.Listener, handler http.Handler) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	web := &http.Server{
		Handler: handler, ReadHeaderTimeout: 30 * time.Second, IdleTimeout: 2 * time.Minute,
		BaseContext: func(net.Listener) context.Context { return ctx },
	}
	failed := make(chan error, 1)
	go func() { failed <- web.Serve(listener) }()
	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
	}
	slog.Info("stopping; unfinished trials go on at the next start")
	patience, stop := context.WithTimeout(context.WithoutCancel(ctx), 2*time.Second)
	defer stop()
	if web.Shutdown(patience) != nil {
		return web.Close()
	}
	return nil
}

type tlsFlags struct {
	TLSCert string `name:"tls-cert" and:"tls" placeholder:"FILE" help:"Serve HTTPS with this certificate chain, in PEM."`
	TLSKey  string `name:"tls-key" and:"tls" placeholder:"FILE" help:"The certificate's private key, in PEM."`
}

// secure adds TLS to a listener if the flags ask for it, and returns the scheme of its URLs.
func (f tlsFlags) secure(listener net.Listener) (_ net.Listener, scheme string, _ error) {
	if f.TLSCert == "" && f.TLSKey == "" {
		return listener, "http", nil
	}
	certificate, err := tls.LoadX509KeyPair(f.TLSCert, f.TLSKey)
	if err != nil {
		return nil, "", fmt.Errorf("--tls-cert %s with --tls-key %s: %w", f.TLSCert, f.TLSKey, err)
	}
	return tls.NewListener(listener, &tls.Config{Certificates: []tls.Certificate{certificate}}), "https", nil
}
