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

// dataFlag is shared by the commands that work on a server's folder.
type dataFlag struct {
	Data string `default:"credence-data" placeholder:"DIR" help:"Folder for the database and uploads (default: ${default})."`
}

type backupCommand struct {
	File string `arg:"" help:"The new file to write, such as lab.zip."`
	dataFlag
}

func (c backupCommand) Run(ctx context.Context, console console) error {
	warnings, err := backup.Write(ctx, c.Data, c.File)
	if err == nil {
		console.say(append(warnings, "Backed up "+c.Data+" to "+c.File+".")...)
	}
	return err
}

type restoreCommand struct {
	File string `arg:"" help:"A file that credence backup wrote."`
	dataFlag
}

func (c restoreCommand) Run(ctx context.Context, console console) error {
	err := backup.Restore(ctx, c.File, c.Data)
	if err == nil {
		console.say("Restored " + c.File + " to " + c.Data + ". Unfinished runs go on when the server starts.")
	}
	return err
}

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
