package main

import (
	"strings"
	"testing"
)

func TestAMistypedCommandIsToldTheNearest(t *testing.T) {
	if _, err := parse(newParser(t.Context(), console{}), []string{"triag", "x"}); err == nil || !strings.Contains(err.Error(), `did you mean "triage"?`) {
		t.Errorf("got %v", err)
	}
	for _, args := range [][]string{nil, {"serve"}, {"--log-format", "json"}} {
		if command, err := parse(newParser(t.Context(), console{}), args); err != nil || command.Command() != "serve" {
			t.Errorf("%q does not start the dashboard: %v", args, err)
		}
	}
}
