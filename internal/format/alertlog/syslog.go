package alertlog

import (
	"regexp"
	"strings"
)

// syslogTime matches a header up to its time. Files lack the priority, and
// senders over TCP may put the length first (RFC 6587).
var syslogTime = regexp.MustCompile(`^(?:(?:\d+ )?<\d{1,3}>(1 )? ?)?` +
	`([A-Z][a-z]{2} [ \d]?\d (?:\d{4} )?\d\d:\d\d:\d\d(?:\.\d+)?|\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d[.\d]*(?:Z|[+-]\d\d:?\d\d)?|-) +`)

// structuredData matches RFC 5424's field of that name.
var structuredData = regexp.MustCompile(`^(?:-|(?:\[(?:[^\]"]|"(?:[^"\\]|\\.)*")*\])+) *`)

type syslogMessage struct{ time, host, program, text string }

// splitSyslog reads a header of RFC 3164 or RFC 5424.
func splitSyslog(line string) (m syslogMessage, ok bool) {
	const longestStart = 64
	parts := syslogTime.FindStringSubmatch(line[:min(len(line), longestStart)])
	if parts == nil || parts[2] == "-" && parts[1] == "" {
		return m, false
	}
	m.time, m.text = parts[2], line[len(parts[0]):]
	if strings.IndexAny(m.text, ",;|") == 0 {
		return m, false // It is a padded row of a table.
	}
	word := func() (word string) {
		word, m.text, _ = strings.Cut(m.text, " ")
		return word
	}
	if parts[1] != "" {
		m.host, m.program = word(), word()
		word() // The process.
		word() // The message's type.
		m.text = strings.TrimPrefix(m.text[len(structuredData.FindString(m.text)):], "\ufeff")
		return m, true
	}
	// The host may be lacking, and so may the program. Some daemons put the facility between them.
	for range 3 {
		if m.text == "" || strings.ContainsAny(m.text[:1], "{[") || isSnortTime(m.text) {
			break
		}
		next := word()
		if strings.HasSuffix(next, ":") {
			m.program = next
			break
		}
		if m.host == "" {
			m.host = next
		}
	}
	return m, true
}

func (r *Reader) readSyslog(m syslogMessage, wrapped *stamp) error {
	when, timeErr := r.readStamp(m.time)
	if timeErr == nil {
		when.complete(wrapped)
		wrapped = &when
	}
	queued := len(r.queue)
	var err error
	switch text := strings.TrimSpace(strings.TrimPrefix(strings.TrimSpace(m.text), "@cee:")); {
	case strings.HasPrefix(text, `{"`) || strings.HasPrefix(text, `{ "`):
		err = r.readSensorJSON(text, wrapped)
	case isSnortTime(text) && strings.Contains(text, snortMark):
		err = r.readSnort(text, wrapped)
	case !syslogAlert.MatchString(text):
		err = errOtherRecord
	case timeErr != nil:
		err = timeErr
	default:
		err = r.readSyslogAlert(m, text, when)
	}
	if len(r.queue) > queued && r.queue[queued].Sensor == "" && !isUnstated(m.host) {
		r.queue[queued].Sensor = r.keep(m.host)
	}
	return err
}

// syslogAlert matches the start of what Snort and Suricata send to syslog: a
// fast alert without its time and marks. Suricata may put its action first.
var syslogAlert = regexp.MustCompile(`^(\[w?Drop\] +)?\[\d+:\d+:\d+\]`)

func (r *Reader) readSyslogAlert(m syslogMessage, text string, when stamp) error {
	text = strings.TrimPrefix(strings.TrimPrefix(text, "[Drop]"), "[wDrop]")
	end := len(text)
	if arrow := strings.LastIndex(text, " -> "); arrow >= 0 && strings.Contains(text[:arrow], " {") {
		end = strings.LastIndex(text[:arrow], " {")
	}
	for _, mark := range [...]string{"[Priority: ", "[Classification: "} {
		if i := strings.LastIndex(text[:end], mark); i >= 0 {
			end = i
		}
	}
	alert := snortAlert{entry: entry{Alert{Written: m.time}, when}, suricata: strings.Contains(strings.ToLower(m.program), "suricata")}
	alert.readHeading(text[:end])
	alert.readDetails(text[end:])
	return r.addSnort(r.place, "syslog", &alert)
}
