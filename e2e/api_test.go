package e2e

import (
	"os"
	"testing"

	. "credence/internal/site/sitetest"
)

func TestAPIAndCommandAgreeOnAnyThreadCount(t *testing.T) {
	t.Parallel()
	s := startServer(t, "--threads", "3")
	for _, name := range []string{"learning-sweep.json", "fusion.json"} {
		served := s.Trials(s.Submit(string(must(os.ReadFile(Example(name))))).ID)
		if local := command(t, "run", Example(name), "--threads", "1"); local.Timeless() != served.Timeless() {
			t.Errorf("%s differs:\n%s\n%s", name, local.Timeless(), served.Timeless())
		}
	}
}
