// Package version names the build, which every run records.
package version

import (
	"runtime/debug"
	"sync"
)

const release = "0.1.0"

// String returns the release, with the commit where the build recorded one.
var String = sync.OnceValue(func() string {
	if info, ok := debug.ReadBuildInfo(); ok {
		for _, setting := range info.Settings {
			if setting.Key == "vcs.revision" {
				return release + "+" + setting.Value[:min(12, len(setting.Value))]
			}
		}
	}
	return release
})
