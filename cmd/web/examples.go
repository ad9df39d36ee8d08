package main

import (
	"bytes"
	"encoding/csv"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"credence/examples"
)

type examplesCommand struct {
	Folder string `arg:"" help:"A new or empty folder."`
}

func (c examplesCommand) Run(console console) error {
	if present, _ := os.ReadDir(c.Folder); len(present) > 0 {
		return fmt.Errorf("%s is not empty; name a new folder", c.Folder)
	}
	if err := os.CopyFS(c.Folder, examples.Files); err != nil {
		return err
	}
	console.say(c.Folder + " has the example specs, and these simulated files:")
	for _, table := range examples.Simulated() {
		var content bytes.Buffer
		if err := errors.Join(csv.NewWriter(&content).WriteAll(table.Rows), os.WriteFile(filepath.Join(c.Folder, table.Name), content.Bytes(), 0o666)); err != nil {
			return err
		}
		console.say(fmt.Sprintf("  %-13s %s", table.Name, table.About))
	}
	return nil
}
