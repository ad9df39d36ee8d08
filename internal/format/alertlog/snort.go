package alertlog

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"
)

// snortMark encloses an alert's rule and message. Suricata's fast format
// follows Snort's.
const snortMark = "[**]"

// snortAlert is an alert as its text is gathered.
type snortAlert struct {
	entry
	// quoted marks Snort 3, which also puts the year first.
	quoted   bool
	suricata bool
	// The ends are parsed last: the protocol tells whether they have ports.
	source, destination string
}

// fullAlert is the alert in the full format whose lines are being read.
type fullAlert struct {
	snortAlert
	// line is that of the heading, or 0 between alerts.
	line int
	// done is set once the lines have said all that an Alert holds.
	dated, done bool
}

// readSnort reads a fast alert, or the heading of a full one.
func (r *Reader) readSnort(text string, wrapped *stamp) error {
	before, rest, _ := strings.Cut(text, snortMark)
	heading, details, closed := strings.Cut(rest, snortMark)
	if !closed {
		return errors.New("the alert is cut off")
	}
	var alert snortAlert
	alert.readHeading(heading)
	if before == "" {
		r.full = fullAlert{snortAlert: alert, line: r.place}
		return nil
	}
	if err := alert.readTime(before, wrapped); err != nil {
		return err
	}
	alert.readDetails(details)
	if alert.suricata {
		return r.addSnort(r.place, "Suricata fast", &alert)
	}
	return r.addSnort(r.place, "Snort fast", &alert)
}

// readHeading reads a text such as [1:7:1] <eth0> "Trip".
func (a *snortAlert) readHeading(text string) {
	text = strings.TrimSpace(text)
	if rule, rest, _ := strings.Cut(text, "]"); strings.HasPrefix(rule, "[") && strings.Count(rule, ":") == 2 && isID(rule[1:]) {
		a.Signature, text = withoutRevision(rule[1:]), strings.TrimSpace(rest)
		if device := firstWord(text); len(device) < len(text) && strings.HasPrefix(device, "<") && strings.HasSuffix(device, ">") {
			text = strings.TrimSpace(text[len(device):])
		}
	}
	if a.quoted = len(text) > 1 && text[0] == '"' && text[len(text)-1] == '"'; a.quoted {
		text = text[1 : len(text)-1]
	}
	a.Message = text
}

// readFull takes a line below the heading. Most of them dump the packet's headers.
func (r *Reader) readFull(text string, wrapped *stamp) error {
	a := &r.full
	if isSnortTime(text) {
		if a.dated {
			return errors.New("the time has no alert heading above it")
		}
		if err := a.readTime(text, wrapped); err != nil {
			return err
		}
		a.dated = true
	}
	if a.done {
		return nil
	}
	// With -e, the first arrow joins Ethernet addresses.
	if a.source == "" && !strings.Contains(text, " type:0x") {
		a.readDetails(text)
	}
	if before, _, found := strings.Cut(text, " TTL:"); found && a.Protocol == "" {
		a.Protocol = strings.ToUpper(lastWord(before))
	}
	// Without an IP packet the time stands alone, and Snort 3 writes nothing after it.
	if a.dated && (text == a.Written || a.Protocol != "") {
		r.addFull()
	}
	return nil
}

func (r *Reader) addFull() {
	r.full.done = true
	r.skip(r.full.line, r.addSnort(r.full.line, "Snort full", &r.full.snortAlert))
}

func (r *Reader) endFull() {
	switch {
	case r.full.line == 0:
		return
	case !r.full.dated:
		r.skip(r.full.line, errors.New("the alert is not followed by a time such as 10/17-12:50:12.262751"))
	case !r.full.done:
		r.addFull()
	}
	r.full = fullAlert{}
}

func (r *Reader) addSnort(line int, format string, a *snortAlert) error {
	// Suricata ends each address with a number, whatever the protocol.
	ported := a.suricata || a.Protocol == "TCP" || a.Protocol == "UDP"
	a.Source, a.Destination = r.readEnd(a.source, ported), r.readEnd(a.destination, ported)
	for _, host := range [...]string{a.Source.Host, a.Destination.Host} {
		if host != "" && !isAddress(host) {
			return fmt.Errorf("%.60q is not an IP address", host)
		}
	}
	r.add(line, format, &a.entry)
	return nil
}

func (a *snortAlert) readTime(text string, wrapped *stamp) (err error) {
	a.Written = firstWord(text)
	a.when, err = snortStamp(a.Written, a.quoted)
	a.suricata = !a.when.keepsOffset
	a.when.complete(wrapped)
	return err
}

// isSnortTime reports whether text starts as 10/17-12:50 does, with or without a year.
func isSnortTime(text string) bool {
	date, _, found := strings.Cut(text[:min(len(text), len("01/02/2006-"))], "-")
	return found && len(date) >= len("01/02") && date[2] == '/' && strings.Trim(date, "0123456789/") == ""
}

func snortStamp(text string, yearFirst bool) (stamp, error) {
	date, _, _ := strings.Cut(text, "-")
	when := stamp{lacksZone: true, keepsOffset: true}
	var layout string
	switch {
	case len(date) == len("01/02"):
		layout, when.lacksYear = "01/02-15:04:05", true
	case len(date) != len("01/02/06"):
		// Only Suricata writes the century.
		layout, when.keepsOffset = "01/02/2006-15:04:05", false
	case yearFirst:
		layout = "06/01/02-15:04:05"
	default:
		layout = "01/02/06-15:04:05"
	}
	var err error
	if when.wall, err = time.Parse(layout, text); err != nil {
		return when, fmt.Errorf("%.40q is not a time such as 10/17-12:50:12.262751", text)
	}
	return when, when.checkYear()
}

func (a *snortAlert) readDetails(text string) {
	if class := between(text, "[Classification: ", "]"); class != "" && class != "(null)" {
		a.Class = class
	}
	if priority := between(text, "[Priority: ", "]"); priority != "" {
		a.Priority, _ = strconv.Atoi(priority)
	}
	if protocol := between(text, "{", "}"); protocol != "" {
		a.Protocol = strings.ToUpper(protocol)
	}
	if before, after, found := strings.Cut(text, " -> "); found {
		a.source, a.destination = lastWord(before), firstWord(after)
	}
}

func between(text, opening, closing string) string {
	_, rest, _ := strings.Cut(text, opening)
	inside, _, _ := strings.Cut(rest, closing)
	return inside
}

func firstWord(text string) string {
	word, _, _ := strings.Cut(strings.TrimSpace(text), " ")
	return word
}

func lastWord(text string) string { return text[strings.LastIndexByte(text, ' ')+1:] }
