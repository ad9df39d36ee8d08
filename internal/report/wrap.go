package report

import (
	"math"
	"strings"
)

// A label's lines grow with its length, from shortLine to longLine characters,
// so that nodes keep about one shape.
const (
	shortLine, longLine = 14, 24
	maxLines            = 5
)

// Lines returns the label as it is drawn. Each of its own lines is wrapped, and
// cut if that makes too many.
func (n Node) Lines() (lines []string) {
	for paragraph := range strings.SplitSeq(n.Label, "\n") {
		lines = append(lines, wrap([]rune(strings.Join(strings.Fields(paragraph), " ")))...)
	}
	return lines
}

func wrap(text []rune) (lines []string) {
	width := min(max(int(math.Sqrt(7*float64(len(text)))), shortLine), longLine)
	for len(text) > width {
		if len(lines) == maxLines-1 && len(text) > longLine {
			// Names often differ only in how they end.
			return append(lines, "…"+strings.TrimSpace(string(text[len(text)-longLine+1:])))
		}
		at := breakIn(text, width)
		if at == len(text) || len(lines) == maxLines-1 {
			break
		}
		lines, text = append(lines, string(text[:at])), []rune(strings.TrimPrefix(string(text[at:]), " "))
	}
	return append(lines, string(text))
}

// breakIn returns where the first line ends: between words if it can, else
// after punctuation, else anywhere.
func breakIn(text []rune, width int) int {
	for at := width; at > 0; at-- {
		if text[at] == ' ' && at > width/3 {
			return at
		}
	}
	for at := width; at <= longLine; at++ {
		if at == len(text) || text[at] == ' ' {
			return at
		}
	}
	for at := longLine; at > width/3; at-- {
		if strings.ContainsRune("_-./:,=", text[at-1]) {
			return at
		}
	}
	return longLine
}
