package report

import (
	"context"
	"io"
	"slices"

	"credence/internal/tabular"
)

// Export is a table that can be downloaded. Its rows are made as they are written.
type Export struct {
	ID, Title string
	tabular.Stream
	Labels ValueLabels
}

// Export returns the table for download.
func (t Table) Export() Export {
	return Export{ID: t.ID, Title: t.Title, Stream: t.Stream(), Labels: t.Labels}
}

// Export returns the export or the table with the ID.
func (p Page) Export(id string) (Export, error) {
	if at := slices.IndexFunc(p.Exports, func(e Export) bool { return e.ID == id }); at >= 0 {
		return p.Exports[at], nil
	}
	table, err := p.Table(id)
	return table.Export(), err
}

// WriteLaTeX writes the table as it is shown.
func (e Export) WriteLaTeX(ctx context.Context, w io.Writer) error {
	return e.Stream.WriteLaTeX(ctx, w, e.Title, e.Labels.Of)
}
