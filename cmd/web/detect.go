package main

import (
	"context"
	"errors"

	"credence/internal/pipelines/fusing"
)

type detectCommand struct {
	Detector string `arg:"" help:"A file from 'fuse --save-detector', or downloaded from the Detectors page."`
	Dataset  string `arg:"" help:"A manifest, or a folder or zip. It needs no labels."`
	Windows  string `placeholder:"FILE" help:"Also write a CSV row for each window to this file."`
	threadsFlag
}

func (c detectCommand) Run(ctx context.Context, console console) error {
	done, err := console.executeFlags(ctx, fusing.Detection, c.threads(), []flag{set("", "detector", c.Detector), set("", "dataset", c.Dataset)})
	if err != nil {
		return err
	}
	return errors.Join(done.printTable(ctx, "incidents", console.out), done.saveTable(ctx, "windows", c.Windows))
}
