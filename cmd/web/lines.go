package main

import (
	"encoding/csv"
	"encoding/json"
	"io"

	"credence/internal/lists"
	"credence/internal/tabular"
)

// lineWriter returns what prints a struct at once, as a line of JSON or a row of CSV. It prints the header first.
func lineWriter[T any](w io.Writer, format string) func(T) error {
	if format == "json" {
		encoder := json.NewEncoder(w)
		encoder.SetEscapeHTML(false)
		return func(value T) error { return encoder.Encode(value) }
	}
	layout, out := tabular.LayoutOf[T](), csv.NewWriter(w)
	// The writer keeps its first error.
	_ = out.WriteAll([][]string{lists.Map(layout.Columns, func(c tabular.Column) string { return c.Name })})
	return func(value T) error {
		return out.WriteAll([][]string{lists.Map(layout.Append(nil, value), func(cell tabular.Cell) string { return tabular.Defuse(cell.String()) })})
	}
}

func writeLines[T any](w io.Writer, format string, lines []T) (err error) {
	write := lineWriter[T](w, format)
	for i := 0; i < len(lines) && err == nil; i++ {
		err = write(lines[i])
	}
	return err
}
