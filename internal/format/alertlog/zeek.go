package alertlog

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

const formatZeek = "Zeek notices"

// zeekHeader holds what the # lines say of the rows below.
type zeekHeader struct {
	separator, unset, empty string
	columns                 []string
	known                   []column
}

var zeekEscape = regexp.MustCompile(`\\(\\|x[0-9a-fA-F]{2})`)

func unescapeZeek(text string) string {
	if !strings.Contains(text, `\`) {
		return text
	}
	return strings.ToValidUTF8(zeekEscape.ReplaceAllStringFunc(text, func(escape string) string {
		// The pattern admits only escapes that Go shares.
		plain, _ := strconv.Unquote(`"` + escape + `"`)
		return plain
	}), "\uFFFD")
}

func (r *Reader) readZeekHeader(text string) error {
	if separator, found := strings.CutPrefix(text, "#separator "); found {
		r.zeek = zeekHeader{separator: unescapeZeek(separator)}
		return nil
	}
	h := &r.zeek
	h.separator = cmp.Or(h.separator, "\t")
	switch key, value, _ := strings.Cut(text, h.separator); key {
	case "#unset_field":
		h.unset = value
	case "#empty_field":
		h.empty = value
	case "#fields":
		if h.columns = strings.Split(value, h.separator); !slices.Contains(h.columns, "note") {
			h.columns = nil
			return errors.New(`this Zeek log has no "note" column; expected notice.log`)
		}
		h.known, r.format = r.names.find(h.columns), cmp.Or(r.format, formatZeek)
	case "#set_separator", "#path", "#types", "#open", "#close":
	default:
		return errNotAlert
	}
	return nil
}

func (r *Reader) readZeekRow(line string) error {
	h := &r.zeek
	cells := strings.Split(line, h.separator)
	if len(cells) != len(h.columns) {
		return fmt.Errorf("the number of fields is %d in the row and %d in the header", len(cells), len(h.columns))
	}
	var notice record
	for _, column := range h.known {
		if cell := cells[column.index]; cell != h.unset && cell != h.empty {
			notice.set(column.meaning, unescapeZeek(cell))
		}
	}
	return r.addRecord(&notice, formatZeek, nil)
}
