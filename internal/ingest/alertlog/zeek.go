package alertlog

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"credence/internal/ingest/table"
)

// zeekNotice is a row of notice.log.
type zeekNotice struct {
	// Time is a number or a string, as LogAscii::json_timestamps says.
	Time           json.RawMessage `json:"ts"`
	Note           string          `json:"note"`
	Message        string          `json:"msg"`
	Protocol       string          `json:"proto"`
	Originator     string          `json:"id.orig_h"`
	OriginatorPort uint16          `json:"id.orig_p"`
	Responder      string          `json:"id.resp_h"`
	ResponderPort  uint16          `json:"id.resp_p"`
	// A notice that concerns no single connection has only these.
	Source      string `json:"src"`
	Destination string `json:"dst"`
	Port        uint16 `json:"p"`
}

// zeekHeader holds what the # lines say of the rows below.
type zeekHeader struct {
	separator, unset, empty string
	columns                 []string
}

var zeekEscape = regexp.MustCompile(`\\(\\|x[0-9a-fA-F]{2})`)

func unescapeZeek(text string) string {
	return strings.ToValidUTF8(zeekEscape.ReplaceAllStringFunc(text, func(escape string) string {
		// The pattern admits only escapes that Go shares.
		plain, _ := strconv.Unquote(`"` + escape + `"`)
		return plain
	}), "\uFFFD")
}

func (p *parser) readZeekHeader(text string) error {
	if separator, found := strings.CutPrefix(text, "#separator "); found {
		p.zeek = zeekHeader{separator: unescapeZeek(separator)}
		return nil
	}
	h := &p.zeek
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
		p.recognised = true
	case "#set_separator", "#path", "#types", "#open", "#close":
	default:
		return errNotAlert
	}
	return nil
}

func (p *parser) readZeekRow(line string) error {
	h := &p.zeek
	cells := strings.Split(line, h.separator)
	if len(cells) != len(h.columns) {
		return fmt.Errorf("the row has %d fields and the header %d", len(cells), len(h.columns))
	}
	cell := func(column string) string {
		i := slices.Index(h.columns, column)
		if i < 0 || cells[i] == cmp.Or(h.unset, "-") || cells[i] == h.empty {
			return ""
		}
		return unescapeZeek(cells[i])
	}
	var portErr error
	port := func(column string) uint16 {
		number, err := strconv.ParseUint(cmp.Or(cell(column), "0"), 10, 16)
		if err != nil {
			portErr = fmt.Errorf("%.20q is not a port", cell(column))
		}
		return uint16(number)
	}
	notice := zeekNotice{
		Time: []byte(cell("ts")), Note: cell("note"), Message: cell("msg"), Protocol: cell("proto"),
		Originator: cell("id.orig_h"), OriginatorPort: port("id.orig_p"),
		Responder: cell("id.resp_h"), ResponderPort: port("id.resp_p"),
		Source: cell("src"), Destination: cell("dst"), Port: port("p"),
	}
	if portErr != nil {
		return portErr
	}
	return p.addNotice(&notice)
}

func (p *parser) addNotice(n *zeekNotice) error {
	written := strings.Trim(string(n.Time), `"`)
	instant, timeErr := table.ParseTime(written)
	source, sourceErr := joinEnd(cmp.Or(n.Originator, n.Source), n.OriginatorPort)
	destination, destinationErr := joinEnd(cmp.Or(n.Responder, n.Destination), cmp.Or(n.ResponderPort, n.Port))
	if err := cmp.Or(timeErr, sourceErr, destinationErr); err != nil {
		return err
	}
	p.add(p.line, Alert{
		Written: written, Signature: n.Note, Message: cmp.Or(n.Message, n.Note), Protocol: strings.ToUpper(n.Protocol),
		Source: source, Destination: destination,
	}, stamp{wall: instant})
	return nil
}
