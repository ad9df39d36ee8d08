package main

import (
	"context"

	"credence/internal/backup"
)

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
