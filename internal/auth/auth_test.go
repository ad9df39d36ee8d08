package auth

import (
	"errors"
	"fmt"
	"path/filepath"
	"testing"
	"time"

	"credence/internal/db"
)

func TestTriesComeBackAfterTheWindow(t *testing.T) {
	l, start := newLimiter(), time.Now()
	for i := range triesPerAddress {
		if _, allowed := l.take(fmt.Sprint(i), fmt.Sprintf("2001:db8::%x", i), start); !allowed {
			t.Fatalf("try %d was refused", i)
		}
	}
	if _, allowed := l.take("ada", "2001:db8::ffff", start.Add(window-time.Second)); allowed {
		t.Error("another address of the same /64 has tries of its own")
	}
	if _, allowed := l.take("ada", "2001:db8::ffff", start.Add(window)); !allowed {
		t.Error("the limit outlasts its window")
	}
}

func TestAPasswordMatchesInEitherUnicodeForm(t *testing.T) {
	stored, err := hashPassword(t.Context(), "caf\u00e9 au lait")
	if err != nil {
		t.Fatal(err)
	}
	for password, want := range map[string]bool{"cafe\u0301 au lait": true, "cafe au lait": false} {
		if got, err := isPassword(t.Context(), password, stored); got != want || err != nil {
			t.Errorf("%+q: got %v, %v", password, got, err)
		}
	}
}

func TestAnInvitationExpires(t *testing.T) {
	database, err := db.Open(t.Context(), filepath.Join(t.TempDir(), "test.db"))
	if err != nil {
		t.Fatal(err)
	}
	defer database.Close()
	s := New(database, "")
	for left, want := range map[time.Duration]error{time.Hour: nil, -time.Second: ErrBadLink} {
		link, err := s.issue(t.Context(), User{ID: db.OwnerID}, db.Invitation{Role: Member, Expires: time.Now().Add(left)})
		if err != nil {
			t.Fatal(err)
		}
		if _, err := s.Invitation(t.Context(), link.token); !errors.Is(err, want) {
			t.Errorf("with %v left: got %v, want %v", left, err, want)
		}
	}
}
