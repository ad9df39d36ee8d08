package auth

import (
	"strings"
	"testing"
)

func TestAStoredHashIsCheckedAtItsOwnCost(t *testing.T) {
	// A published test vector of Argon2.
	const stored = "$argon2id$v=19$m=256,t=2,p=2$c29tZXNhbHQ$bQk8UB/VmZZF4Oo79iDXuL5/0ttZwg2f/5U52iv1cDc"
	for password, want := range map[string]bool{"password": true, "Password": false} {
		if got, err := isPassword(t.Context(), password, stored); got != want || err != nil {
			t.Errorf("%q: got %v, %v", password, got, err)
		}
	}
	for _, stated := range []string{"m=4000000000,t=2,p=2", "m=256,t=4000000000,p=2", "m=256,t=0,p=2", "m=256,t=2,p=0", "m=256,t=2,p=256", "m=-1", ""} {
		if _, c, _ := parametersOf(strings.Replace(stored, "m=256,t=2,p=2", stated, 1)); c != usualCost {
			t.Errorf("%q is checked at the cost %v", stated, c)
		}
	}
}
