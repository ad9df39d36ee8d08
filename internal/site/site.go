// Package site joins the storage, the services and the server into the dashboard of one data folder.
package site

import (
	"context"
	"net"
	"net/http"
	"net/netip"
	"path/filepath"
	"sync"

	"credence/internal/auth"
	"credence/internal/backup"
	"credence/internal/blob"
	"credence/internal/datasets"
	"credence/internal/db"
	"credence/internal/jobs"
	"credence/internal/library"
	"credence/internal/method"
	"credence/internal/monitor"
	"credence/internal/runs"
	"credence/internal/server"
	"credence/internal/workbench"
)

// Config says where a site is and what it may run.
type Config struct {
	// Data is a folder that no other site is using.
	Data string
	// Origin is the scheme, host and port, and BasePath the path under which a proxy shows the site.
	Origin, BasePath string
	// Proxies are those whose X-Forwarded-For is believed.
	Proxies []netip.Prefix
	// Token is an API token of the owner's, or empty.
	Token string
	// Slots is the number of trials that run at once in this process.
	Slots   int
	Methods method.Set
	// Workers is where other machines join, or nil.
	Workers net.Listener
}

// Site is an open data folder.
type Site struct {
	http.Handler
	// Link signs the owner in.
	Link string
	// Close stops all work. Unfinished trials go on when the folder is next opened.
	Close func()
}

// Open starts the work that a data folder holds.
func Open(ctx context.Context, c Config) (_ *Site, err error) {
	database, err := db.Open(ctx, filepath.Join(c.Data, backup.DatabaseFile))
	if err != nil {
		return nil, err
	}
	defer func() {
		if err != nil {
			database.Close()
		}
	}()
	blobs, err := blob.Open(filepath.Join(c.Data, backup.BlobFolder))
	if err != nil {
		return nil, err
	}
	address := c.Origin + server.BaseOf(c.BasePath)
	instance, err := database.RecordSite(ctx, address)
	if err != nil {
		return nil, err
	}
	items := library.New(database, blobs)
	runner, err := jobs.Start(ctx, jobs.Config{
		DB: database, Blobs: blobs, Library: items, Folder: c.Data, Methods: c.Methods, Slots: c.Slots, Listener: c.Workers,
	})
	if err != nil {
		return nil, err
	}
	var tending sync.WaitGroup
	ctx, stopTending := context.WithCancel(ctx)
	tending.Go(func() { items.Tend(ctx) })
	accounts, graphs := auth.New(database, c.Token), workbench.NewLibrary(items)
	monitors := monitor.New(database, blobs, graphs)
	return &Site{
		Handler: server.New(server.Config{
			Auth: accounts, Runner: runner, Runs: runs.New(runner), Library: items, Datasets: datasets.New(items),
			Graphs: graphs, Monitors: monitors, BasePath: c.BasePath, Instance: instance, Proxies: c.Proxies,
		}),
		Link: address + "signin?token=" + accounts.LinkToken,
		Close: func() {
			monitors.Close()
			stopTending()
			tending.Wait()
			runner.Close()
			database.Close()
		},
	}, nil
}
