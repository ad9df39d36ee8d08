package alertlog

import (
	"cmp"
	"errors"
	"fmt"
	"net/netip"
	"regexp"
	"strconv"
	"strings"
	"time"
)

// snortMark encloses an alert's rule and message. Suricata's fast format
// follows Snort's.
const snortMark = "[**]"

var (
	snortRule = regexp.MustCompile(`^\[(\d+:\d+):\d+\] *(?:<\S+> +)?`)
	snortDate = regexp.MustCompile(`^\d+/\d+`)
)

// snortAlert is an alert as its text is gathered.
type snortAlert struct {
	Alert
	when stamp
	// quoted marks Snort 3, which also puts the year first.
	quoted bool
	// The ends are parsed last: the protocol tells whether they have ports.
	source, destination string
}

// fullAlert is the alert in the full format whose lines are being read.
type fullAlert struct {
	snortAlert
	// line is that of the heading, or 0 between alerts.
	line  int
	dated bool
}

// readSnort reads a fast alert, or the heading of a full one.
func (p *parser) readSnort(text string) error {
	before, rest, _ := strings.Cut(text, snortMark)
	heading, details, closed := strings.Cut(rest, snortMark)
	if !closed {
		return errors.New("the alert is cut off")
	}
	var alert snortAlert
	alert.Message = strings.TrimSpace(heading)
	if rule := snortRule.FindStringSubmatch(alert.Message); rule != nil {
		alert.Signature, alert.Message = rule[1], alert.Message[len(rule[0]):]
	}
	if m := alert.Message; len(m) > 1 && m[0] == '"' && m[len(m)-1] == '"' {
		alert.Message, alert.quoted = m[1:len(m)-1], true
	}
	if before == "" {
		p.full = fullAlert{snortAlert: alert, line: p.line}
		return nil
	}
	if err := alert.readTime(before); err != nil {
		return err
	}
	alert.readDetails(details)
	return p.addSnort(p.line, &alert)
}

// read takes a line below the heading. Most of them dump the packet's headers.
func (a *fullAlert) read(text string) error {
	if snortDate.MatchString(text) {
		if a.dated {
			return errors.New("the time has no alert heading above it")
		}
		if err := a.readTime(text); err != nil {
			return err
		}
		a.dated = true
	}
	// With -e, the first arrow joins Ethernet addresses.
	if a.source == "" && !strings.Contains(text, " type:0x") {
		a.readDetails(text)
	}
	if before, _, found := strings.Cut(text, " TTL:"); found && a.Protocol == "" {
		a.Protocol = strings.ToUpper(lastWord(before))
	}
	return nil
}

func (p *parser) endFull() {
	if p.full.line == 0 {
		return
	}
	if !p.full.dated {
		p.skip(p.full.line, errors.New("the alert is not followed by a time such as 10/17-12:50:12.262751"))
	} else if err := p.addSnort(p.full.line, &p.full.snortAlert); err != nil {
		p.skip(p.full.line, err)
	}
	p.full = fullAlert{}
}

func (p *parser) addSnort(line int, a *snortAlert) error {
	var sourceErr, destinationErr error
	a.Source, sourceErr = parseEnd(a.source, a.Protocol)
	a.Destination, destinationErr = parseEnd(a.destination, a.Protocol)
	if err := cmp.Or(sourceErr, destinationErr); err != nil {
		return err
	}
	p.add(line, a.Alert, a.when)
	return nil
}

func (a *snortAlert) readTime(text string) error {
	a.Written = firstWord(text)
	date, _, _ := strings.Cut(a.Written, "-")
	layout := "01/02/2006"
	switch {
	case len(date) == len("01/02"):
		layout = "01/02"
	case len(date) == len("06/01/02") && a.quoted:
		layout = "06/01/02"
	case len(date) == len("01/02/06"):
		layout = "01/02/06"
	}
	wall, err := time.Parse(layout+"-15:04:05", a.Written)
	if err != nil {
		return fmt.Errorf("%.40q is not a time such as 10/17-12:50:12.262751", a.Written)
	}
	a.when = stamp{wall: wall, lacksZone: true, lacksYear: layout == "01/02"}
	return nil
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

// parseEnd reads an address with or without a port. IPv6 has no brackets here,
// so only the protocol tells whether ::1:80 ends in a port.
func parseEnd(text, protocol string) (netip.AddrPort, error) {
	if text == "" {
		return netip.AddrPort{}, nil
	}
	whole, wholeErr := netip.ParseAddr(text)
	if i := strings.LastIndexByte(text, ':'); i > 0 && (wholeErr != nil || protocol == "TCP" || protocol == "UDP") {
		host, hostErr := netip.ParseAddr(strings.Trim(text[:i], "[]"))
		if port, err := strconv.ParseUint(text[i+1:], 10, 16); err == nil && hostErr == nil {
			return netip.AddrPortFrom(host, uint16(port)), nil
		}
	}
	if wholeErr != nil {
		return netip.AddrPort{}, notAnAddress(text)
	}
	return netip.AddrPortFrom(whole, 0), nil
}

func notAnAddress(text string) error { return fmt.Errorf("%.60q is not an IP address", text) }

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
