package tabular

import (
	"bufio"
	"context"
	"encoding/csv"
	"io"
	"strconv"
	"strings"

	"credence/internal/lists"
)

// WriteCSV writes the table with a header of column names.
func (s Stream) WriteCSV(ctx context.Context, w io.Writer) error {
	out := csv.NewWriter(w)
	record := lists.Map(s.Columns, func(column Column) string { return Defuse(column.Name) })
	_ = out.Write(record) // the writer keeps its first error
	for row, err := range s.Rows(ctx) {
		if err != nil {
			return err
		}
		for i, cell := range row {
			record[i] = Defuse(cell.String())
		}
		if err := out.Write(record); err != nil {
			return err
		}
	}
	out.Flush()
	return out.Error()
}

// Defuse puts an apostrophe before a text that a spreadsheet would run as a
// formula (OWASP, "CSV Injection").
func Defuse(text string) string {
	if text == "" || !strings.ContainsRune("=+-@\t\r", rune(text[0])) {
		return text
	}
	if _, err := strconv.ParseFloat(text, 64); err == nil {
		return text
	}
	return "'" + text
}

// The brackets and the star would be read as options of the row break before.
var latexEscaper = strings.NewReplacer(
	`\`, `\textbackslash{}`, `{`, `\{`, `}`, `\}`, `$`, `\$`, `&`, `\&`, `#`, `\#`, `%`, `\%`, `_`, `\_`,
	`^`, `\textasciicircum{}`, `~`, `\textasciitilde{}`, `<`, `\textless{}`, `>`, `\textgreater{}`,
	`|`, `\textbar{}`, `[`, `{[}`, `]`, `{]}`, `*`, `{*}`, "\n", " ", "\r", " ", "±", `$\pm$`, "×", `$\times$`,
)

// WriteLaTeX writes the table for the booktabs package, with each cell as show
// gives it and numbers rounded. It reads the rows twice, first for their formats.
func (s Stream) WriteLaTeX(ctx context.Context, w io.Writer, caption string, show func(column string, cell Cell) Cell) error {
	profiles := make([]Profile, len(s.Columns))
	for row, err := range s.Rows(ctx) {
		if err != nil {
			return err
		}
		for i, cell := range row {
			profiles[i].Add(show(s.Columns[i].Name, cell))
		}
	}
	out := bufio.NewWriter(w)
	texts := make([]string, len(s.Columns))
	alignment := ""
	for i, column := range s.Columns {
		if texts[i] = latexEscaper.Replace(column.Label); profiles[i].Numeric {
			alignment += "r"
		} else {
			alignment += "l"
		}
	}
	// A bufio.Writer keeps its first error for Flush.
	write := func(text string) { _, _ = out.WriteString(text) }
	write("% Needs \\usepackage{booktabs}.\n\\begin{table}\n\\centering\n\\caption{" + latexEscaper.Replace(caption) + "}\n")
	write("\\begin{tabular}{" + alignment + "}\n\\toprule\n" + strings.Join(texts, " & ") + " \\\\\n\\midrule\n")
	for row, err := range s.Rows(ctx) {
		if err != nil {
			return err
		}
		for i, column := range s.Columns {
			texts[i] = latexEscaper.Replace(profiles[i].Formatter(column)(show(column.Name, row[i])))
		}
		write(strings.Join(texts, " & ") + " \\\\\n")
	}
	write("\\bottomrule\n\\end{tabular}\n\\end{table}\n")
	return out.Flush()
}
