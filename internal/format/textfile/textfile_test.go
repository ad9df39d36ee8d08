package textfile

import (
	"bytes"
	"compress/gzip"
	"context"
	"errors"
	"io"
	"io/fs"
	"slices"
	"strings"
	"syscall"
	"testing"
	"testing/iotest"
	"unicode/utf8"

	"credence/internal/refusal"
)

func readLines(ctx context.Context, r io.Reader) ([]string, error) {
	lines := NewLines("f", Decode(ctx, r))
	var err error
	var all []string
	for err == nil {
		var line string
		if line, err = lines.Next(); err == nil {
			all = append(all, line)
		}
	}
	if errors.Is(err, io.EOF) {
		return all, nil
	}
	return nil, err
}

func gzipped(t *testing.T, text string) string {
	var packed bytes.Buffer
	w := gzip.NewWriter(&packed)
	_, err := io.WriteString(w, text)
	if err := errors.Join(err, w.Close()); err != nil {
		t.Fatal(err)
	}
	return packed.String()
}

func TestEncodings(t *testing.T) {
	for _, file := range []string{"é\nb", "\ufeffé\r\nb\r\n", "\xff\xfe\xe9\x00\n\x00b\x00", "\xfe\xff\x00\xe9\x00\r\x00b", gzipped(t, "\ufeffé\nb\n")} {
		if got, err := readLines(t.Context(), strings.NewReader(file)); err != nil || !slices.Equal(got, []string{"é", "b"}) {
			t.Errorf("%q: got %q, %v", file, got, err)
		}
	}
}

func TestFaults(t *testing.T) {
	packed := gzipped(t, "a\nb\n")
	for want, file := range map[string]string{
		"f, line 2: this is not UTF-8":  "a\n\xe9\n",
		"f, line 2: the line is longer": "a\n" + strings.Repeat("x", MaxLineBytes+1),
		"cut off":                       packed[:len(packed)-4],
	} {
		if _, err := readLines(t.Context(), strings.NewReader(file)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	if _, err := io.ReadAll(Guard(t.Context(), strings.NewReader("abc"), 2)); err == nil {
		t.Error("read past the limit")
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := readLines(ctx, strings.NewReader("a\n")); !errors.Is(err, context.Canceled) {
		t.Errorf("after cancelling: %v", err)
	}
}

func FuzzLines(f *testing.F) {
	for _, text := range []string{"a\r\nb\rc\n\nd", "abcd\r\r\n\n\r", "abcd\n\r", "\n", ""} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if !utf8.ValidString(text) || strings.ContainsAny(text, "\x00\ufeff") {
			return
		}
		want := strings.Split(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text), "\n")
		if want[len(want)-1] == "" {
			want = want[:len(want)-1]
		}
		for _, r := range []io.Reader{strings.NewReader(text), iotest.OneByteReader(strings.NewReader(text))} {
			if got, err := readLines(t.Context(), r); err != nil || !slices.Equal(got, want) {
				t.Fatalf("got %q, %v; want %q", got, err, want)
			}
		}
	})
}

func TestOnlyFaultsOfTheFileAreRefusals(t *testing.T) {
	for cause, want := range map[error]refusal.Code{
		io.ErrUnexpectedEOF:                  refusal.Invalid,
		refusal.TooLarge.Errorf("too large"): refusal.TooLarge,
		context.Canceled:                     "",
		&fs.PathError{Op: "read", Path: "/data/blobs/1", Err: syscall.EIO}: "",
	} {
		_, err := readLines(t.Context(), io.MultiReader(strings.NewReader("one\n"), iotest.ErrReader(cause)))
		if fault, placed := errors.AsType[*Error](err); !placed || fault.File != "f" || refusal.CodeOf(err) != want {
			t.Errorf("%v gives %v with the code %q, want %q", cause, err, refusal.CodeOf(err), want)
		}
	}
}
