// Package examples embeds the example specs, which are also the presets.
package examples

import "embed"

// Files holds the specs.
//
//go:embed *.json
var Files embed.FS
