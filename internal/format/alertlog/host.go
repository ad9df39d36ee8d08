package alertlog

import (
	"net/netip"
	"strconv"
	"strings"

	"credence/internal/format/table"
)

// ParseHost spells an address or a name as alerts do. It drops a port, and
// returns "" for a cell such as - or N/A.
func ParseHost(text string) string {
	if text = strings.TrimSpace(text); isUnstated(text) {
		return ""
	}
	return new(Reader).readEnd(text, false).Host
}

// isUnstated reports whether a value stands for none.
func isUnstated(text string) bool {
	switch len(text) {
	case 0:
		return true
	case 1, 2, 3, 4:
		// IsMissing is too slow to ask of every port and protocol.
		return !table.IsDigit(text[0]) && text != "TCP" && text != "UDP" && (text == "-" || table.IsMissing(text))
	}
	return text == "(empty)" || text == "(null)"
}

// readEnd reads a host with or without a port. Only ported can tell whether
// ::1:80 ends in one.
func (r *Reader) readEnd(text string, ported bool) End {
	if colon := strings.LastIndexByte(text, ':'); colon >= 0 {
		host := text[:colon]
		port, err := strconv.ParseUint(text[colon+1:], 10, 16)
		if err == nil && (!strings.Contains(host, ":") || isAddress(strings.Trim(host, "[]")) && (ported || !isAddress(text))) {
			return End{r.readHost(host), uint16(port)}
		}
	}
	return End{Host: r.readHost(text)}
}

func isAddress(text string) bool {
	_, err := netip.ParseAddr(text)
	return err == nil
}

func (r *Reader) readHost(text string) string {
	if text == "" {
		return ""
	}
	host, known := r.hosts[text]
	if known {
		return host
	}
	text = strings.Clone(text)
	if address, err := netip.ParseAddr(strings.Trim(text, "[]")); err == nil {
		host = address.Unmap().String()
	} else if !strings.EqualFold(text, "unknown") && !table.IsNone(text) {
		// Splunk's data models fill in "unknown".
		host = text
	}
	r.hosts.put(text, host)
	return host
}
