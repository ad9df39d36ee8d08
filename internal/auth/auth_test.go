package auth

import (
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"credence/internal/db"
	"credence/internal/person"
)

func TestTriesComeBackAfterTheWindow(t *testing.T) {
	l, start := newLimiter(), time.Now()
	for i := range triesPerAddress {
		if _, allowed := l.take(fmt.Sprint(i), "", fmt.Sprintf("2001:db8::%x", i), start); !allowed {
			t.Fatalf("try %d was refused", i)
		}
	}
	if _, allowed := l.take("ada", "", "2001:db8::ffff", start.Add(window-time.Second)); allowed {
		t.Error("another address of the same /64 has tries of its own")
	}
	if _, allowed := l.take("ada", "", "2001:db8::ffff", start.Add(window)); !allowed {
		t.Error("the limit outlasts its window")
	}
}

func TestGuessingIsLimitedWithoutShuttingThePersonOut(t *testing.T) {
	l, now := newLimiter(), time.Now()
	passing := func(passwordHash, address string) (tries int) {
		for range triesPerAddress {
			if _, allowed := l.take("ada", passwordHash, address, now); allowed {
				tries++
			}
		}
		return tries
	}
	guesses := passing("old", "192.0.2.1")
	forgive, allowed := l.take("ada", "old", "198.51.100.1", now)
	if guesses != triesPerPair || !allowed {
		t.Fatalf("one address had %d guesses; another is let in: %v", guesses, allowed)
	}
	forgive()
	for i := range 100 {
		guesses += passing("old", fmt.Sprint("192.0.2.", i))
	}
	if guesses != triesPerName {
		t.Errorf("many addresses had %d guesses", guesses)
	}
	if passing("old", "198.51.100.1") != triesPerPair || passing("new", "192.0.2.1") != triesPerPair {
		t.Error("the guesses count against her usual address, or against a new password")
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
		link, err := s.issue(person.With(t.Context(), person.User{ID: db.OwnerID}), "", person.Invitation{Role: person.Member, Expires: time.Now().Add(left)})
		if err != nil {
			t.Fatal(err)
		}
		if _, err := s.Invitation(t.Context(), strings.TrimPrefix(link.URL, "join?token=")); !errors.Is(err, want) {
			t.Errorf("with %v left: got %v, want %v", left, err, want)
		}
	}
}

func TestASignInThatANewPasswordOvertakesGetsNoSession(t *testing.T) {
	ctx := t.Context()
	database, err := db.Open(ctx, filepath.Join(t.TempDir(), "db"))
	if err != nil {
		t.Fatal(err)
	}
	defer database.Close()
	s, owner := New(database, ""), person.User{ID: db.OwnerID}
	_, setErr := s.ChangePassword(ctx, owner, "", "the old password", "")
	checked, checkErr := s.checkPassword(ctx, "owner", "the old password", "")
	_, changeErr := s.ChangePassword(ctx, owner, "the old password", "the new password", "")
	if err := errors.Join(setErr, checkErr, changeErr); err != nil {
		t.Fatal(err)
	}
	if _, err := s.startSession(ctx, checked); !errors.Is(err, ErrUnknown) {
		t.Errorf("the old password gave a session: %v", err)
	}
}
