package alertlog

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode"

	"credence/internal/words"
)

// Columns names the columns of a table, or the fields of JSON records, with dots
// between nested names. One that is empty is recognised by its usual names.
type Columns struct {
	Time, Signature, Source, Destination, Host, Sensor, Class string
}

// role is one of the things that a user can name a column for.
type role struct {
	name   string
	column *string
	// fields starts with the one that the column fills. It replaces them all.
	fields []field
}

func (c *Columns) roles() []role {
	return []role{
		{"time", &c.Time, []field{fieldTime, fieldSensorTime, fieldSeconds}},
		{"signature", &c.Signature, []field{fieldName, fieldEVEName, fieldNote, fieldID, fieldSID, fieldText, fieldEventType}},
		{"source", &c.Source, []field{fieldSource, fieldSourceAndPort, fieldVagueSource}},
		{"destination", &c.Destination, []field{fieldDestination, fieldDestinationAndPort, fieldTarget}},
		{"host", &c.Host, []field{fieldHost, fieldVagueHost}},
		{"sensor", &c.Sensor, []field{fieldSensor}},
		{"class", &c.Class, []field{fieldClass}},
	}
}

func (c Columns) named() []role {
	return slices.DeleteFunc(c.roles(), func(r role) bool { return nameKey(*r.column) == "" })
}

// ParseColumns reads pairs such as "time=Event Time". It skips empty ones.
func ParseColumns(pairs []string) (columns Columns, err error) {
	byName := map[string]*string{}
	for _, role := range columns.roles() {
		byName[role.name] = role.column
	}
	for _, pair := range pairs {
		name, value, _ := strings.Cut(pair, "=")
		name, value = strings.ToLower(strings.TrimSpace(name)), strings.Trim(strings.TrimSpace(value), `"`)
		switch column := byName[name]; {
		case strings.TrimSpace(pair) == "":
		case column == nil || nameKey(value) == "":
			return Columns{}, fmt.Errorf(`%.60q names no column; write time, signature, source, destination, host, sensor or class, `+
				`then = and the column's name, as in "time=Event Time"`, pair)
		case *column != "" && *column != value:
			return Columns{}, fmt.Errorf("two columns are named for %s: %.60q and %.60q", name, *column, value)
		default:
			*column = value
		}
	}
	return columns, nil
}

// meaning says which field a column fills. Of two for one field, the lower rank wins.
type meaning struct {
	field field
	rank  uint8
}

// names holds the meanings of columns by their nameKey.
type names map[string][]meaning

var usual = func() names {
	all := names{}
	for field, list := range usualNames {
		for rank, name := range strings.Fields(list) {
			all[nameKey(name)] = []meaning{{field, uint8(rank + 1)}}
		}
	}
	return all
}()

// namesWith gives named columns rank 0, and takes their usual meanings away.
func namesWith(named []role) names {
	if len(named) == 0 {
		return usual
	}
	all := maps.Clone(usual)
	for _, role := range named {
		delete(all, nameKey(*role.column))
	}
	for _, role := range named {
		key := nameKey(*role.column)
		all[key] = append(all[key], meaning{field: role.fields[0]})
	}
	return all
}

func (n names) of(name string) []meaning {
	key := nameKey(name)
	if n[key] == nil {
		// As in Sentinel's "TimeGenerated [UTC]" and Kibana's "rule.name.keyword".
		for _, suffix := range [...]string{"utc", "localtime", "keyword"} {
			key = strings.TrimSuffix(key, suffix)
		}
	}
	// Splunk's eventtype and Elastic's event.type are not EVE's event_type.
	if meanings := n[key]; meanings == nil || meanings[0].field != fieldEventType || strings.Contains(strings.ToLower(name), "event_type") {
		return meanings
	}
	return nil
}

// column is a column of a table that has a meaning.
type column struct {
	meaning
	index int
	// spell, if set, turns a workbook's stored date into text.
	spell func(string) string
}

func (n names) find(header []string) (columns []column) {
	for i, name := range header {
		for _, meaning := range n.of(name) {
			columns = append(columns, column{meaning: meaning, index: i})
		}
	}
	return columns
}

// wrappers are what exports put before the name of each field.
var wrappers = [...]string{"_source.", "result.", "fields.", "suricata.eve.", "ids_attacks."}

func unwrap(name string) string {
	for _, wrapper := range wrappers {
		name = strings.TrimPrefix(name, wrapper)
	}
	return name
}

// nameKey is equal for "Source IP", source.ip and sourceIp. A leading underscore
// stays, as it sets Splunk's and Elasticsearch's own fields apart.
func nameKey(name string) string {
	name = unwrap(words.Key(name))
	key := strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return r
		}
		return -1
	}, name)
	if strings.HasPrefix(name, "_") {
		return "_" + key
	}
	return key
}
