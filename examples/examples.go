// Package examples embeds the example specs, which are also the presets, and simulates files to try each job on.
package examples

import "embed"

// Files holds the specs and the example programs.
//
//go:embed *.json notebook.py methods
var Files embed.FS
