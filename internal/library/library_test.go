package library

import (
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"credence/internal/blob"
	"credence/internal/db"
	"credence/internal/experiment"
	"credence/internal/person"
	"credence/internal/pipelines"
	"credence/internal/record"
	"credence/internal/refusal"
	"credence/internal/stale"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// lab is a library in a folder of its own. Its ctx is an admin's.
type lab struct {
	*Service
	t      *testing.T
	ctx    context.Context
	folder string
}

func openLab(t *testing.T, folder string) lab {
	database := must(db.Open(t.Context(), filepath.Join(folder, "credence.db")))
	t.Cleanup(func() { database.Close() })
	ctx := person.With(t.Context(), person.User{ID: 1, Role: person.Admin})
	return lab{New(database, must(blob.Open(filepath.Join(folder, "blobs")))), t, ctx, folder}
}

func newLab(t *testing.T) lab {
	l := openLab(t, t.TempDir())
	l.sweepIn(0)
	return l
}

func (l lab) succeed(err error) {
	l.t.Helper()
	if err != nil {
		l.t.Fatal(err)
	}
}

func (l lab) sweepIn(wait time.Duration) {
	l.t.Helper()
	l.succeed(l.free(l.ctx, time.Now().Add(wait), time.Time{}))
}

func text(content string) func(io.Writer) error { return Copy(strings.NewReader(content)) }

func (l lab) upload(content string) experiment.Input {
	return must(l.Upload(l.ctx, "file", strings.NewReader(content)))
}

func (l lab) create(shelf, name, content string) record.Item {
	return must(l.Create(l.ctx, Draft{Shelf: shelf, Name: name, Write: text(content)}))
}

func fusionOf(dataset string) experiment.Spec {
	return must(pipelines.Restore([]byte(`{"kind": "fusion", "dataset": "` + filepath.ToSlash(dataset) + `"}`)))
}

func TestVersionsFollowEachOther(t *testing.T) {
	l := newLab(t)
	first := l.create(record.GraphShelf, "Plant", "one")
	second := must(l.Revise(l.ctx, first, "more", text("two")))
	if _, err := l.Revise(l.ctx, first, "late", text("three")); refusal.CodeOf(err) != refusal.Conflict {
		t.Errorf("a revision of an earlier version: %v", err)
	}
	versions := must(l.ItemVersions(l.ctx, record.GraphShelf, first.ID))
	if len(versions) != 2 || versions[0].SHA256 != second.SHA256 || versions[0].Note != "more" || versions[1].Author != "owner" {
		t.Errorf("got %+v", versions)
	}
}

func TestNamesAreUniqueOnAShelf(t *testing.T) {
	l := newLab(t)
	long := strings.Repeat("é", record.MaxNameLength)
	item := l.create(record.GraphShelf, long, "")
	l.create(record.DatasetShelf, long, "")
	draft := Draft{Shelf: record.GraphShelf, Name: long, Write: text("")}
	if _, err := l.Create(l.ctx, draft); refusal.CodeOf(err) != refusal.Conflict {
		t.Errorf("a taken name: %v", err)
	}
	draft.Numbered = true
	if name := must(l.Create(l.ctx, draft)).Name; !strings.HasSuffix(name, "é (2)") {
		t.Errorf("a numbered name: %q", name)
	}
	rename := func(from, to string) error {
		return l.Rename(l.ctx, record.GraphShelf, item.ID, stale.Edit[stale.Name]{Base: &stale.Name{Name: from}, Sent: stale.Name{Name: to}})
	}
	l.succeed(rename(long, "Plant"))
	if err := rename(long, "Site"); refusal.CodeOf(err) != refusal.Conflict {
		t.Errorf("a stale rename: %v", err)
	}
	l.succeed(l.BinItem(l.ctx, record.GraphShelf, item.ID))
	if err := rename("Plant", "Site"); refusal.CodeOf(err) != refusal.Gone {
		t.Errorf("a rename in the bin: %v", err)
	}
	l.create(record.GraphShelf, "plant", "")
	l.succeed(l.RestoreItem(l.ctx, record.GraphShelf, item.ID))
	if name := must(l.Item(l.ctx, record.GraphShelf, item.ID)).Name; name != "Plant (2)" {
		t.Errorf("restored as %q", name)
	}
}

func TestASpecTakesTheLatestVersion(t *testing.T) {
	l := newLab(t)
	latest := must(l.Revise(l.ctx, l.create(record.DatasetShelf, "Lab", "one"), "", text("two")))
	spec := fusionOf("library:lab")
	l.succeed(l.StoreInputs(l.ctx, spec))
	if got := experiment.Inputs(spec)[0]; got != experiment.InputOf(latest) {
		t.Errorf("got %v", got)
	}
}

func TestOnlyAUsersFaultIsAFields(t *testing.T) {
	l := newLab(t)
	file := filepath.Join(t.TempDir(), "data.zip")
	l.succeed(os.WriteFile(file, nil, 0o600))
	l.create(record.GraphShelf, "Plant", "")
	freed := l.upload("freed")
	l.sweepIn(uploadLifetime + time.Minute)
	member := person.With(t.Context(), person.User{ID: 2, Role: person.Member})
	for _, c := range []struct {
		ctx         context.Context
		input, want string
	}{
		{l.ctx, "library:Plant", `nothing named "Plant"`},
		{l.ctx, file + ".absent", "there is no"},
		{l.ctx, t.TempDir(), "manifest"},
		{member, file, "only an admin"},
		{member, freed.String(), "file: no such file is stored here; upload it again"},
		{member, l.upload(manifestOf(freed)).String(), "names the file " + freed.SHA256},
	} {
		err := l.StoreInputs(c.ctx, fusionOf(c.input))
		if told := refusal.All(err).Of("dataset"); len(told) != 1 || !strings.Contains(told[0], c.want) {
			t.Errorf("%s: %v", c.input, err)
		}
	}
	l.succeed(errors.Join(os.RemoveAll(filepath.Join(l.folder, "blobs")), l.db.Close()))
	for _, input := range []string{file, "library:Plant"} {
		if err := l.StoreInputs(l.ctx, fusionOf(input)); err == nil || refusal.CodeOf(err) != "" {
			t.Errorf("%s, on a broken server: %v", input, err)
		}
	}
}
