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
	"path/filepath"
	"sync"
	"time"

	"credence/internal/auth"
	"credence/internal/backup"
	"credence/internal/blob"
	"credence/internal/datasets"
	"credence/internal/db"
	"credence/internal/jobs"
	"credence/internal/library"
	"credence/internal/monitor"
	"credence/internal/runs"
	"credence/internal/server"
	"credence/internal/workbench"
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
	database, err := db.Open(ctx, filepath.Join(c.Data, backup.DatabaseFile))
	if err != nil {
		return err
	}
	defer database.Close()
	blobs, err := blob.Open(filepath.Join(c.Data, backup.BlobFolder))
	if err != nil {
		return err
	}
	work := jobs.Config{DB: database, Blobs: blobs, Library: library.New(database, blobs), Folder: c.Data, Methods: console.methods}
	if !c.NoLocalWorkers {
		work.Slots = reserveProcessors(c.threads())
	}
	if c.WorkersAddr != "" {
		if work.Listener, err = net.Listen("tcp", c.WorkersAddr); err != nil {
			return fmt.Errorf("%w; choose another address with --workers-addr", err)
		}
	}
	runner, err := jobs.Start(ctx, work)
	if err != nil {
		return err
	}
	defer runner.Close()
	var tending sync.WaitGroup
	defer tending.Wait()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	tending.Go(func() { work.Library.Tend(ctx) })

	address := *listener.Addr().(*net.TCPAddr)
	if address.IP.IsUnspecified() {
		address.IP = net.IPv4(127, 0, 0, 1)
	}
	siteURL := scheme + "://" + address.String() + server.BaseOf(c.BasePath)
	instance, err := database.RecordSite(ctx, siteURL)
	if err != nil {
		return err
	}
	accounts := auth.New(database, os.Getenv("CREDENCE_TOKEN"))
	graphs := workbench.NewLibrary(work.Library)
	monitors := monitor.New(database, blobs, graphs)
	defer monitors.Close()
	site := server.New(server.Config{
		Auth: accounts, Runner: runner, Runs: runs.New(runner), Library: work.Library, Datasets: datasets.New(work.Library),
		Graphs: graphs, Monitors: monitors, BasePath: c.BasePath, Instance: instance, Proxies: c.TrustedProxy,
	})
	fmt.Fprintf(console.err, "Credence is running. Sign in at:\n\n  %ssignin?token=%s\n\n", siteURL, accounts.LinkToken)
	return serve(ctx, listener, site)
}

// serve answers requests until ctx ends, which also ends the websockets.
func serve(ctx context.Context, listener net.Listener, site http.Handler) error {
	web := &http.Server{
		Handler: site, ReadHeaderTimeout: 30 * time.Second, IdleTimeout: 2 * time.Minute,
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
