package tabular

import (
	"bufio"
	"encoding/csv"
	"io"
	"strconv"
	"strings"
)

// WriteCSV writes the table with a header of column names.
func (t Table) WriteCSV(w io.Writer) error {
	out := csv.NewWriter(w)
	record := make([]string, len(t.Columns))
	for i, column := range t.Columns {
		record[i] = Defuse(column.Name)
	}
	if err := out.Write(record); err != nil {
		return err
	}
	for _, row := range t.Rows {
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

// WriteLaTeX writes the table for the booktabs package, with rounded numbers.
func (t Table) WriteLaTeX(w io.Writer, caption string) error {
	out := bufio.NewWriter(w)
	texts := make([]string, len(t.Columns))
	formats := make([]func(Cell) string, len(t.Columns))
	alignment := ""
	for i, column := range t.Columns {
		texts[i], formats[i] = latexEscaper.Replace(column.Label), t.Formatter(i)
		if t.IsNumeric(i) {
			alignment += "r"
		} else {
			alignment += "l"
		}
	}
	// A bufio.Writer keeps its first error for Flush.
	write := func(text string) { _, _ = out.WriteString(text) }
	write("% Needs \\usepackage{booktabs}.\n\\begin{table}\n\\centering\n\\caption{" + latexEscaper.Replace(caption) + "}\n")
	write("\\begin{tabular}{" + alignment + "}\n\\toprule\n" + strings.Join(texts, " & ") + " \\\\\n\\midrule\n")
	for _, row := range t.Rows {
		for i, cell := range row {
			texts[i] = latexEscaper.Replace(formats[i](cell))
		}
		write(strings.Join(texts, " & ") + " \\\\\n")
	}
	write("\\bottomrule\n\\end{tabular}\n\\end{table}\n")
	return out.Flush()
}

// IsNumeric reports whether the first cell with a value in the column is a
// number.
func (t Table) IsNumeric(column int) bool {
	for _, row := range t.Rows {
		if !row[column].IsEmpty() {
			return row[column].IsNumber()
		}
	}
	return false
}
