package sitetest

import (
	"encoding/csv"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// Sheet is a CSV file, header first.
type Sheet [][]string

// ReadSheet parses CSV.
func ReadSheet(text string) Sheet { return must(csv.NewReader(strings.NewReader(text)).ReadAll()) }

// Column returns the cells under a name.
func (s Sheet) Column(name string) (cells []string) {
	at := slices.Index(s[0], name)
	if at < 0 {
		panic(fmt.Sprintf("no column %s in %v", name, s[0]))
	}
	for _, row := range s[1:] {
		cells = append(cells, row[at])
	}
	return cells
}

// Number returns a cell. Row 0 follows the header.
func (s Sheet) Number(row int, name string) float64 {
	return must(strconv.ParseFloat(s.Column(name)[row], 64))
}

// Timeless returns the sheet without the columns that may differ between runs.
func (s Sheet) Timeless() string {
	var text strings.Builder
	for _, row := range s {
		for i, cell := range row {
			if !strings.HasSuffix(s[0][i], "seconds") {
				text.WriteString(cell + ",")
			}
		}
		text.WriteString("\n")
	}
	return text.String()
}

// WantText reports each part that is missing.
func WantText(t *testing.T, got string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(got, part) {
			t.Errorf("want %q in:\n%.1500s", part, got)
		}
	}
}

// WantNoText reports each part that is there.
func WantNoText(t *testing.T, got string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if at := strings.Index(got, part); at >= 0 {
			t.Errorf("want no %q in: %.300s", part, got[max(at-100, 0):])
		}
	}
}
