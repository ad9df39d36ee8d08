package testbedfile

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"credence/internal/format/table"
	"credence/internal/lists"
	"credence/internal/testbed"
	"credence/internal/words"
)

// NoColumn says that no column has a role, whatever its name.
const NoColumn = "none"

// Roles says what the columns of one labelled table stand for.
type Roles struct {
	Label string `json:"label,omitempty"`
	// Normal lists the labels that mean no attack. Without any they are inferred.
	Normal []string `json:"normal,omitempty"`
	// Time, Scenario and Sensor are found by their names if empty, and may be NoColumn.
	Time     string   `json:"time,omitempty"`
	Scenario string   `json:"scenario,omitempty"`
	Sensor   string   `json:"sensor,omitempty"`
	Physical []string `json:"physical,omitempty"`
	Ignore   []string `json:"ignore,omitempty"`
}

func (r Roles) given() bool {
	return r.Label+r.Time+r.Scenario+r.Sensor != "" || len(r.Normal)+len(r.Physical)+len(r.Ignore) > 0
}

var (
	scenarioName = regexp.MustCompile(`^(scenario|group|run|recording|experiment)(_?(id|name))?$`)
	sensorName   = regexp.MustCompile(`^(sensor|location)(_?(id|name))?$`)
)

// cast holds the index of each role's column, or -1.
type cast struct {
	label, time, date, scenario, sensor int
	physical, ignored                   []int
}

func (c cast) plays(column int) bool {
	return slices.Contains([]int{c.label, c.time, c.date, c.scenario, c.sensor}, column) || slices.Contains(c.ignored, column)
}

// castOf finds the columns that the roles name, and then others by their names, with rows at the first row.
func castOf(rows *table.Reader, roles Roles) (c cast, err error) {
	find := func(role, name string) int {
		index := rows.Column(strings.TrimSpace(name))
		if name == "" || index < 0 && strings.EqualFold(name, NoColumn) && role != "label" {
			return -1
		}
		if index < 0 && err == nil {
			err = errNoColumn(rows.Columns(), role, name)
		}
		return index
	}
	c = cast{
		label: find("label", roles.Label), time: find("time", roles.Time), date: -1,
		scenario: find("scenario", roles.Scenario), sensor: find("sensor", roles.Sensor),
		physical: lists.Map(roles.Physical, func(name string) int { return find("physical", name) }),
		ignored:  lists.Map(roles.Ignore, func(name string) int { return find("ignored", name) }),
	}
	if named := lists.Where([]int{c.label, c.time, c.scenario, c.sensor}, func(i int) bool { return i >= 0 }); len(lists.Distinct(named)) < len(named) {
		return c, fmt.Errorf("the label, the time, the scenario and the sensor each need a column of their own")
	}
	free := func(pattern *regexp.Regexp) int {
		for i, heading := range rows.Columns() {
			if !c.plays(i) && pattern.MatchString(featureName(heading)) {
				return i
			}
		}
		return -1
	}
	for i := 0; roles.Time == "" && c.time < 0 && i < len(timeNames); i++ {
		c.time = free(timeNames[i])
	}
	if date := free(dateName); c.time >= 0 && date >= 0 && rows.JoinDate(date, c.time) {
		c.date = date
	}
	// A first row without its time is a fault to report, and no reason to drop the others'.
	if roles.Time == "" && c.time >= 0 && rows.Cell(c.time) != "" && !rows.HoldsTime(c.time) {
		c.time, c.date = -1, -1
	}
	if roles.Scenario == "" {
		c.scenario = free(scenarioName)
	}
	if roles.Sensor == "" {
		c.sensor = free(sensorName)
	}
	return c, err
}

// rolesFor returns the roles under which a detector reads a new table, which may lack the scenarios.
func rolesFor(layout *testbed.Layout, rows *table.Reader) Roles {
	roles := Roles{Time: NoColumn, Scenario: NoColumn, Sensor: NoColumn}
	if layout.Time != "" {
		roles.Time = layout.Time
	}
	if layout.Sensor != "" {
		roles.Sensor = layout.Sensor
	}
	if layout.Scenario != "" && rows.Column(layout.Scenario) >= 0 {
		roles.Scenario = layout.Scenario
	}
	return roles
}

func errNoColumn(header []string, role, name string) error {
	if nearest := words.Nearest(header, name, 3); len(nearest) > 0 {
		return fmt.Errorf("the header has no %s column %.60q; the nearest names are %s", role, name, quoted(nearest))
	}
	return fmt.Errorf("the header has no %s column %.60q; it has %s", role, name, quoted(header))
}

func quoted(texts []string) string {
	return words.ListSome(lists.Map(texts, func(text string) string { return fmt.Sprintf("%.40q", text) }), 12)
}
