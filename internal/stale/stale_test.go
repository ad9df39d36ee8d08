package stale

import (
	"encoding/json"
	"errors"
	"reflect"
	"testing"
)

type form struct {
	Name string
	Year int `label:"first year"`
	Tags []string
	Uses map[string]string `label:"column"`
}

func TestChangesOfDifferentFieldsMerge(t *testing.T) {
	base := form{"a", 1, []string{"x", "y"}, map[string]string{"p": "old"}}
	stored := form{"a", 2, []string{"y", "theirs"}, map[string]string{"p": "theirs"}}
	sent := form{"mine", 1, []string{"x", "mine"}, map[string]string{"p": "old", "q": "mine"}}
	want := form{"mine", 2, []string{"theirs", "mine"}, map[string]string{"p": "theirs", "q": "mine"}}
	for _, stored := range []form{stored, want} {
		if got, err := (Edit[form]{Base: &base, Sent: sent}).Merge(stored); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("onto %v: got %v, %v", stored, got, err)
		}
	}
	if len(stored.Uses) != 1 || len(base.Uses) != 1 {
		t.Errorf("merging changed its inputs: %v, %v", stored, base)
	}
	if got, err := (Edit[form]{Sent: sent}).Merge(stored); err != nil || !reflect.DeepEqual(got, sent) {
		t.Errorf("without a base: got %v, %v", got, err)
	}
}

func TestAFieldThatBothChangedIsRefusedUntilItIsSeen(t *testing.T) {
	edit := Edit[form]{Base: &form{Name: "a", Year: 1}, Sent: form{Name: "a", Year: 3, Uses: map[string]string{"p": "mine"}}}
	stored := form{Name: "theirs", Year: 2, Uses: map[string]string{"p": "theirs"}}
	_, err := edit.Merge(stored)
	conflict, refused := errors.AsType[*Conflict](err)
	if !refused || !reflect.DeepEqual(conflict.Theirs, []string{"the column p changed to “theirs”", "the first year changed to “2”"}) {
		t.Fatal(err)
	}
	if err := json.Unmarshal([]byte(conflict.Base), edit.Base); err != nil {
		t.Fatal(err)
	}
	if got, err := edit.Merge(stored); err != nil || got.Name != "theirs" || got.Year != 3 || got.Uses["p"] != "mine" {
		t.Errorf("got %v, %v", got, err)
	}
	stored.Year = 4
	if _, err := edit.Merge(stored); err == nil {
		t.Error("a later change was overwritten unseen")
	}
}

func TestAnUnreadableFormChangesNothing(t *testing.T) {
	unreadable := errors.New("unreadable")
	merged, err := Edit[Name]{Sent: Name{"mine"}, Err: unreadable}.Merge(Name{"stored"})
	if merged.Name != "stored" || !errors.Is(err, unreadable) {
		t.Errorf("got %v, %v", merged, err)
	}
}
