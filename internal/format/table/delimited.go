package table

import (
	"errors"
	"io"
	"strings"

	"credence/internal/format/textfile"
)

// separators are in order of preference. The comma is last since it also
// occurs in numbers.
const separators = "\t;|,"

var errAfterQuote = errors.New(`text follows the cell's closing quote; write a quote within a cell as ""`)

// delimited splits text into cells, with the quoting of RFC 4180. Unlike
// encoding/csv it allows padding around quotes and bounds a row's size.
type delimited struct {
	name string
	// lines is nil if there are none beyond those ahead.
	lines     *textfile.Lines
	separator byte
	// ahead holds the lines that were read to choose the separator.
	ahead []string
	line  int
	cells []string
}

// findSeparator reads ahead, and follows Excel's "sep=;" line if there is one.
func (d *delimited) findSeparator() error {
	for filled, held := 0, 0; filled < headRows && len(d.ahead) < 100*headRows && held < 4*textfile.MaxLineBytes; {
		line, err := d.lines.Next()
		if errors.Is(err, io.EOF) {
			break
		}
		if err != nil {
			return err
		}
		if strings.Trim(line, separators+" ") != "" {
			filled++
		}
		d.ahead, held = append(d.ahead, line), held+len(line)
	}
	if d.separator = chooseSeparator(d.ahead); len(d.ahead) > 0 {
		rest, declared := strings.CutPrefix(strings.ToLower(strings.Trim(d.ahead[0], `" `)), "sep=")
		if declared && strings.IndexAny(rest, separators) == 0 {
			d.separator, d.ahead[0] = rest[0], ""
		}
	}
	return nil
}

// chooseSeparator returns the separator that gives the most lines one width.
func chooseSeparator(lines []string) byte {
	best, bestLines := byte(','), 0
	for _, separator := range []byte(separators) {
		linesByCount := map[int]int{}
		for _, line := range lines {
			count := countUnquoted(strings.TrimSpace(line), separator)
			if count == 0 {
				continue
			}
			if linesByCount[count]++; linesByCount[count] > bestLines {
				best, bestLines = separator, linesByCount[count]
			}
		}
	}
	return best
}

func countUnquoted(line string, separator byte) int {
	count, quoted := 0, false
	for i := range len(line) {
		if line[i] == '"' {
			quoted = !quoted
		} else if line[i] == separator && !quoted {
			count++
		}
	}
	return count
}

func (d *delimited) nextLine() (string, error) {
	d.line++
	if len(d.ahead) == 0 {
		if d.lines == nil {
			return "", io.EOF
		}
		return d.lines.Next()
	}
	line := d.ahead[0]
	d.ahead = d.ahead[1:]
	return line, nil
}

func (d *delimited) next() ([]string, int, error) {
	text, err := d.nextLine()
	if err != nil {
		return nil, 0, err
	}
	line, cells, separator, quotedBytes := d.line, d.cells[:0], d.separator, 0
	for start := 0; start <= len(text); {
		if len(cells) == MaxColumns {
			return nil, 0, textfile.Errorf(d.name, line, "the row has more than the limit of %d columns", MaxColumns)
		}
		end := start
		for end < len(text) && text[end] != separator {
			end++
		}
		cell := text[start:end]
		if cell != "" && (!isBare(cell[0]) || !isBare(cell[len(cell)-1])) {
			if cell = strings.TrimSpace(cell); strings.HasPrefix(cell, `"`) {
				opening := start + strings.IndexByte(text[start:], '"')
				if cell, text, err = d.unquote(text[opening+1:], len(cells)+1, textfile.MaxLineBytes-quotedBytes); err != nil {
					return nil, 0, err
				}
				end, quotedBytes = 0, quotedBytes+len(cell)
				cell = strings.TrimSpace(cell)
			}
			cell = unguard(cell)
		}
		cells = append(cells, cell)
		start = end + 1
	}
	d.cells = cells
	return cells, line, nil
}

// isBare reports whether a byte is surely no white space, quote or apostrophe.
func isBare(b byte) bool { return '\'' < b && b < 0x80 }

// unquote reads a cell of up to room bytes from just after its opening quote,
// over further lines if need be. The rest is empty or starts with a separator.
func (d *delimited) unquote(text string, column, room int) (cell, rest string, err error) {
	place := textfile.Place{File: d.name, Line: d.line, Column: column}
	var earlier strings.Builder
	for {
		part, after, closed := strings.Cut(text, `"`)
		switch {
		case !closed:
			earlier.WriteString(part)
			earlier.WriteByte('\n')
			if text, err = d.nextLine(); errors.Is(err, io.EOF) || earlier.Len() > room {
				return "", "", place.Errorf("the quote that opens this cell is never closed")
			}
			if err != nil {
				return "", "", err
			}
		case strings.HasPrefix(after, `"`):
			earlier.WriteString(text[:len(part)+1])
			text = after[1:]
		default:
			for after != "" && after[0] != d.separator {
				if after[0] != ' ' && after[0] != '\t' {
					return "", "", place.Errorf("%w", errAfterQuote)
				}
				after = after[1:]
			}
			return earlier.String() + part, after, nil
		}
	}
}
