package testbedfile

import (
	"cmp"
	"context"
	"regexp"
	"slices"
	"strings"

	"credence/internal/format/table"
	"credence/internal/format/textfile"
	"credence/internal/halt"
	"credence/internal/testbed"
)

// The features of a published table. Its other columns are the row index, the
// time and Snort's verdict, none of which a classifier may see.
var (
	cyberColumns = []string{
		"frame_len", "frame_protocols", "eth_src", "eth_dst", "ip_src", "ip_dst", "ip_len", "ip_flags",
		"tcp_srcport", "tcp_dstport", "tcp_len", "tcp_flags", "tcp_retransmission", "tcp_rtt",
		"flow_count", "flow_final_count", "packets",
	}
	physicalColumns = []string{
		"LL_dnp3_src", "LL_dnp3_dst", "LL_dnp3_len", "LL_dnp3_ctl", "TL_dnp3_tr_ctl",
		"AL_dnp3_al_func", "AL_dnp3_al_ctl", "AL_dnp3_obj", "DNP3 Object Count", "DNP3 Objects", "AL_Payload",
	}
	// measurementColumn matches the physical columns whose number varies.
	measurementColumn = regexp.MustCompile(`^value\d+$`)
)

// readEncodedTable reads one location's table. Features get their published
// spelling and order, and rows are sorted by time.
func readEncodedTable(ctx context.Context, files []source) (sensor testbed.Sensor, notes []string, err error) {
	err = files[0].readRows(ctx, func(rows *table.Reader) error { return readEncodedRows(files[0].name, rows, &sensor) })
	sortRows(halt.On(ctx), &sensor)
	return sensor, nil, err
}

func readEncodedRows(name string, rows *table.Reader, sensor *testbed.Sensor) error {
	timeColumn := rows.Column("Time")
	if timeColumn < 0 {
		return textfile.Errorf(name, 0, "the header has no column named Time")
	}
	var columns []int
	include := func(domain testbed.Domain, features []string) {
		for _, feature := range features {
			if column := rows.Column(feature); column >= 0 {
				columns = append(columns, column)
				sensor.Features = append(sensor.Features, testbed.Feature{Name: feature, Domain: domain})
			}
		}
	}
	include(testbed.Cyber, cyberColumns)
	include(testbed.Physical, physicalColumns)
	include(testbed.Physical, measurements(rows.Columns()))
	if len(columns) == 0 {
		return textfile.Errorf(name, 0, "the header has none of the published features, such as frame_len or LL_dnp3_src")
	}

	series, err := rows.ReadSeries(timeColumn, columns, table.NoOrder)
	if len(series.Times) == 0 {
		return cmp.Or(err, rows.NoRows())
	}
	sensor.Times = series.Times
	for i, values := range series.Values {
		sensor.Features[i].Values = values
	}
	return nil
}

// sortRows puts the rows in time order, and keeps that of simultaneous ones.
func sortRows(stop halt.Signal, s *testbed.Sensor) {
	if slices.IsSorted(s.Times) {
		return
	}
	keepRows(stop, s, byTime(stop, s.Times))
}

// byTime returns the rows in order of time. Those of one time keep theirs.
func byTime(stop halt.Signal, times []int64) []int {
	order := make([]int, len(times))
	for i := range order {
		order[i] = i
	}
	halt.SortStable(stop, order, func(a, b int) int { return cmp.Compare(times[a], times[b]) })
	return order
}

func keepRows(stop halt.Signal, s *testbed.Sensor, rows []int) {
	s.Times = inOrder(s.Times, rows)
	for i := range s.Features {
		stop.Check()
		s.Features[i].Values = inOrder(s.Features[i].Values, rows)
	}
}

// measurements returns the names value1, value2 and so on that a header has.
func measurements(header []string) []string {
	var names []string
	for _, name := range header {
		if name = strings.ToLower(name); measurementColumn.MatchString(name) {
			names = append(names, name)
		}
	}
	slices.SortFunc(names, func(a, b string) int { return cmp.Or(len(a)-len(b), cmp.Compare(a, b)) })
	return names
}

func inOrder[T any](values []T, order []int) []T {
	ordered := make([]T, len(order))
	for i, from := range order {
		ordered[i] = values[from]
	}
	return ordered
}
