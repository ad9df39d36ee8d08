package version

import (
	"runtime/debug"
	"testing"
)

func TestCommitIsNamed(t *testing.T) {
	revision := debug.BuildSetting{Key: "vcs.revision", Value: "0123456789abcdef"}
	for want, settings := range map[string][]debug.BuildSetting{
		"unknown":                                nil,
		"0123456789ab":                           {revision, {Key: "vcs.modified", Value: "false"}},
		"0123456789ab, with uncommitted changes": {revision, {Key: "vcs.modified", Value: "true"}},
	} {
		if number, commit := Split(of(settings)); number != release || commit != want {
			t.Errorf("got %s and %s, want %s", number, commit, want)
		}
	}
}
