package main

import (
	"context"

	"credence/internal/backup"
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
