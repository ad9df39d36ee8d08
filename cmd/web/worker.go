package main

import (
	"cmp"
	"context"
	"os"

	"credence/internal/blob"
	"credence/internal/jobs"
	"credence/internal/tempdir"
)

type workerCommand struct {
	Ticket string `arg:"" env:"CREDENCE_TICKET" help:"From the server's Workers page. It is a password: on a shared machine, pass it in the environment."`
	Name   string `help:"Shown on the Workers page; the host's name by default."`
	methodsFlag
	threadsFlag
	logFlags
}

func (c workerCommand) Run(ctx context.Context, console console) error {
	c.logTo(console.err)
	host, err := os.Hostname()
	if err != nil {
		return err
	}
	folder, remove, err := tempdir.New(os.TempDir(), "credence-worker-")
	if err != nil {
		return err
	}
	defer remove()
	cache, err := blob.Open(folder)
	if err != nil {
		return err
	}
	worker := jobs.Remote{Ticket: c.Ticket, Name: cmp.Or(c.Name, host), Slots: reserveProcessors(c.threads()), Methods: console.methods, Cache: cache}
	return worker.Work(ctx, func() { console.say("Joined. Ctrl-C leaves; trials in flight then run elsewhere.") })
}
