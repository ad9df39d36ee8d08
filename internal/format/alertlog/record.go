package alertlog

import (
	"cmp"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"credence/internal/format/table"
)

const (
	formatEVE       = "Suricata EVE"
	formatSnortJSON = "Snort 3 JSON"
	formatJSON      = "JSON"
	formatTable     = "table"
)

var (
	errNoSignature = errors.New("it has no signature")
	errRawNotAlert = errors.New("its _raw is no alert of Snort, Suricata, Zeek or Wazuh, and it has no signature field")
	errNoTime      = errors.New("it has no time")
)

// record holds what a row or a JSON record states. Its texts are parts of a line.
type record struct {
	values [fields]string
	ranks  [fields]uint8
	// inUTC is set if the name of the time's column says so.
	inUTC bool
}

func (c *record) set(m meaning, value string) {
	if (c.values[m.field] == "" || m.rank < c.ranks[m.field]) && !isUnstated(value) {
		c.values[m.field], c.ranks[m.field] = value, m.rank
	}
}

// product names the sensor whose own record this is, if any.
func (c *record) product() string {
	switch v := &c.values; {
	case v[fieldWazuhLevel] != "":
		return "Wazuh"
	case v[fieldEventType] != "" && (v[fieldEVEName] != "" || v[fieldSID] != "" || v[fieldName]+v[fieldText]+v[fieldID] == ""):
		return formatEVE
	case v[fieldNote] != "" && v[fieldName] == "":
		return formatZeek
	case (isSnortTime(v[fieldTime]) || v[fieldSeconds] != "") && (isID(v[fieldName]) || v[fieldSID] != "" || v[fieldText] != ""):
		return formatSnortJSON
	}
	return ""
}

// keepNamed lets named fields replace the usual ones. A sensor's own record that
// lacks them keeps its own, as one set of names may serve several logs.
func (c *record) keepNamed(named []role) {
	for _, role := range named {
		replaced := role.fields
		if first := role.fields[0]; c.values[first] != "" && c.ranks[first] == 0 {
			replaced, c.values[fieldRaw] = replaced[1:], ""
		} else if c.product() != "" {
			continue
		}
		for _, field := range replaced {
			c.values[field] = ""
		}
	}
}

// addRecord queues a record's alert. The sensor's own text counts before the
// fields that Splunk made of it.
func (r *Reader) addRecord(c *record, format string, wrapped *stamp) error {
	c.keepNamed(r.named)
	if c.values[fieldRaw] == "" {
		return r.addFields(c, format, wrapped)
	}
	rawErr := r.readRaw(c)
	if rawErr == nil {
		return nil
	}
	if err := r.addFields(c, format, wrapped); !errors.Is(err, errNoSignature) {
		return err
	}
	return rawErr
}

func (r *Reader) readRaw(c *record) (err error) {
	wrapped, before := r.otherStamp(c.values[fieldTime]), r.tally.alerts
	for line := range strings.Lines(c.values[fieldRaw]) {
		if line = strings.TrimSpace(line); strings.HasPrefix(line, "{") {
			err = cmp.Or(err, r.readSensorJSON(line, wrapped))
		} else if line != "" {
			err = cmp.Or(err, r.readText(line, wrapped))
		}
	}
	if r.endFull(); r.tally.alerts > before {
		return nil
	}
	if errors.Is(err, errNotAlert) {
		return errRawNotAlert
	}
	return err
}

func (r *Reader) addFields(c *record, format string, wrapped *stamp) (err error) {
	v := &c.values
	isEVE := c.product() == formatEVE
	if isEVE && !strings.EqualFold(v[fieldEventType], "alert") {
		r.format = cmp.Or(r.format, format)
		return errOtherRecord
	}
	var e entry
	if r.readSignature(v, &e.Alert); e.Signature == "" {
		return errNoSignature
	}
	if e.Written, e.when, err = r.readTime(c, format); err != nil {
		return err
	}
	if err := r.weighZero(&e.when); err != nil {
		return err
	}
	if e.when.isNumber && (format == formatTable || format == formatJSON) {
		if err := r.numbers.weigh(e.Written, &e.when); err != nil {
			r.err = r.faultAt(r.place, err)
			return nil
		}
	}
	e.when.complete(wrapped)
	e.Protocol, e.Sensor = strings.ToUpper(v[fieldProtocol]), v[fieldSensor]
	if e.Class = v[fieldClass]; e.Class == "none" {
		e.Class = ""
	}
	// SIEMs count priorities either way; Snort's and Suricata's rules count down.
	if v[fieldPriority] != "" && strings.Contains(e.Signature, ":") {
		e.Priority, _ = strconv.Atoi(whole(v[fieldPriority]))
	}
	if isEVE {
		e.Sensor = cmp.Or(e.Sensor, v[fieldVagueHost])
		v[fieldVagueHost] = ""
	}
	r.readHosts(v, &e.Alert)
	r.add(r.place, format, &e)
	return nil
}

func (r *Reader) readSignature(v *[fields]string, a *Alert) {
	name, id, text := cmp.Or(v[fieldEVEName], whole(v[fieldName]), v[fieldNote]), whole(v[fieldID]), v[fieldText]
	switch sid := whole(v[fieldSID]); {
	case isID(sid):
		r.scratch = append(append(append(r.scratch[:0], cmp.Or(whole(v[fieldGID]), "1")...), ':'), sid...)
		if id = r.texts[string(r.scratch)]; id == "" {
			id = string(r.scratch)
		}
	case isID(name):
		id = withoutRevision(name)
	}
	if isID(name) && v[fieldEVEName] == "" {
		name = ""
	}
	if id != "" {
		a.Signature, a.Message = id, cmp.Or(name, text)
		return
	}
	a.Signature, a.Message, a.MessageVaries = cmp.Or(name, text), cmp.Or(text, name), name != "" && text != ""
}

// whole drops the .0 that pandas adds to the numbers of a column with gaps.
func whole(text string) string {
	if number, found := strings.CutSuffix(text, ".0"); found && isID(number) {
		return number
	}
	return text
}

// isID reports whether text is a number, or numbers joined as in 1:2010935:3.
func isID(text string) bool {
	for i := range len(text) {
		if !table.IsDigit(text[i]) && (text[i] != ':' || i == 0) {
			return false
		}
	}
	return text != ""
}

func withoutRevision(id string) string {
	if strings.Count(id, ":") == 2 {
		return id[:strings.LastIndexByte(id, ':')]
	}
	return id
}

func (r *Reader) readTime(c *record, format string) (written string, when stamp, err error) {
	v := &c.values
	written = cmp.Or(v[fieldTime], v[fieldSeconds], v[fieldDate])
	if v[fieldEVEName] != "" {
		written = cmp.Or(v[fieldSensorTime], written)
	}
	if v[fieldDate] != "" && isTimeOfDay(written) {
		written = v[fieldDate] + " " + written
	}
	switch {
	case written == "":
		return "", when, errNoTime
	case isTimeOfDay(written):
		return "", when, fmt.Errorf("%.40q is a time of day without a date", written)
	case !isSnortTime(written):
		when, err = r.readStamp(written)
	case format != formatSnortJSON && strings.IndexByte(written, '-') == len("01/02/06"):
		return "", when, fmt.Errorf("in %.40q the year could be first, as in Snort 3, or last, as in Snort 2; give Snort's own log", written)
	default:
		when, err = snortStamp(written, true)
		when.complete(r.otherStamp(v[fieldSeconds]))
	}
	when.lacksZone = when.lacksZone && (when.lacksYear || !c.inUTC)
	return written, when, err
}

func isTimeOfDay(text string) bool {
	return len(text) > 2 && (text[1] == ':' || text[2] == ':') && strings.Trim(text, "0123456789:., APMapm") == ""
}

func (r *Reader) readHosts(v *[fields]string, a *Alert) {
	source := v[fieldSource]
	if source == "" && v[fieldSourceType] == "" && !strings.ContainsAny(v[fieldVagueSource], `/\`) {
		source = v[fieldVagueSource]
	}
	a.Source = r.joinEnd(source, v[fieldSourcePort], v[fieldSourceAndPort])
	a.Destination = r.joinEnd(v[fieldDestination], v[fieldDestinationPort], v[fieldDestinationAndPort])
	a.Host = r.readEnd(cmp.Or(v[fieldVagueHost], v[fieldHost]), false).Host
	switch target := r.readEnd(v[fieldTarget], false).Host; {
	case target == "" || target == a.Destination.Host:
	case a.Destination.Host == "" && target != a.Host:
		a.Destination = r.joinEnd(v[fieldTarget], v[fieldDestinationPort], "")
	case target == a.Source.Host:
		a.SourceIsTarget = a.Destination.Host != ""
	}
}

// joinEnd takes a host and a port, or both in one text.
func (r *Reader) joinEnd(host, port, both string) End {
	if host == "" {
		return r.readEnd(both, true)
	}
	end := r.readEnd(host, false)
	if port == "" || end.Host == "" {
		return end
	}
	number, err := strconv.ParseUint(port, 10, 16)
	if err != nil {
		// Kibana groups thousands.
		number, err = strconv.ParseUint(strings.ReplaceAll(whole(port), ",", ""), 10, 16)
	}
	if err == nil {
		end.Port = uint16(number)
	} else if !table.IsNone(port) {
		r.tally.badPorts++
	}
	return end
}
