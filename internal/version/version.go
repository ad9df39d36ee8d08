// Package version names the build, which every run records.
package version

import (
	"fmt"
	"runtime/debug"
	"slices"
	"strings"
	"sync"
)

const release = "0.1.0"

// modifiedMark ends the version of a build whose files differed from its commit's.
const modifiedMark = ".modified"

// String returns the release, with the commit where the build recorded one.
var String = sync.OnceValue(func() string {
	if info, ok := debug.ReadBuildInfo(); ok {
		return of(info.Settings)
	}
	return release
})

func of(settings []debug.BuildSetting) string {
	at := slices.IndexFunc(settings, func(s debug.BuildSetting) bool { return s.Key == "vcs.revision" })
	if at < 0 {
		return release
	}
	version := fmt.Sprintf("%s+%.12s", release, settings[at].Value)
	if slices.Contains(settings, debug.BuildSetting{Key: "vcs.modified", Value: "true"}) {
		return version + modifiedMark
	}
	return version
}

// Split returns the release in a version that String gave, in any build, and words its commit.
func Split(version string) (release, commit string) {
	release, commit, known := strings.Cut(version, "+")
	if !known {
		return release, "unknown"
	}
	if hash, modified := strings.CutSuffix(commit, modifiedMark); modified {
		return release, hash + ", with uncommitted changes"
	}
	return release, commit
}
