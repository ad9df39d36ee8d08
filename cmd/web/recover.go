package main

import (
	"context"
	"fmt"
	"os"
	"path/filepath"

	"credence/internal/auth"
	"credence/internal/backup"
	"credence/internal/db"
)

type recoverCommand struct {
	Name string `arg:"" help:"The admin's name; the first one's is owner, unless it was changed."`
	dataFlag
}

func (c recoverCommand) Run(ctx context.Context, console console) error {
	path := filepath.Join(c.Data, backup.DatabaseFile)
	if _, err := os.Stat(path); err != nil {
		return fmt.Errorf("%w; name the server's folder with --data", err)
	}
	database, err := db.Open(ctx, path)
	if err != nil {
		return err
	}
	defer database.Close()
	site, err := database.SiteURL(ctx)
	if err != nil {
		return err
	}
	link, err := auth.New(database, "").Recover(ctx, site, c.Name)
	if err != nil {
		return err
	}
	console.say("While the server runs, open this link to set a password for " + link.Label + ". It works once, within a day.")
	_, err = fmt.Fprintln(console.out, link.URL)
	return err
}
