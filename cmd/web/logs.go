package main

import (
	"io"
	"log/slog"
)

// logFlags are shared by the commands that run until they are stopped.
type logFlags struct {
	LogFormat string     `default:"text" enum:"text,json" help:"Format of the log on standard error: text or json."`
	LogLevel  slog.Level `default:"info" placeholder:"LEVEL" help:"The least that is logged: debug, info (the default), warn or error."`
}

func (f logFlags) logTo(w io.Writer) {
	options := &slog.HandlerOptions{Level: f.LogLevel}
	var handler slog.Handler = slog.NewTextHandler(w, options)
	if f.LogFormat == "json" {
		handler = slog.NewJSONHandler(w, options)
	}
	slog.SetDefault(slog.New(handler))
}
