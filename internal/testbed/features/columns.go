package features

// Column names a feature and tells its domain.
type Column struct {
	Name string
	// Physical marks a feature of the process and its control, as opposed to
	// one of the network.
	Physical bool
}

const (
	length = iota
	responseTime
	responseRatio
	latestDelay
	recentDelay
	macChanged
	pathChanged
	addressConflicts
	macSwitches
	retransmissions
	flows
	messages
	functionCode
	commands
	opensBreaker
	setPointJump
	analogJump
	binaryChanges
	columnCount
)

// Columns describes the values of a row, in order. docs/fusion.md defines each.
var Columns = [columnCount]Column{
	length:           {Name: "length"},
	responseTime:     {Name: "response_ms"},
	responseRatio:    {Name: "response_ratio"},
	latestDelay:      {Name: "latest_delay_ms"},
	recentDelay:      {Name: "recent_delay_ms"},
	macChanged:       {Name: "mac_changed"},
	pathChanged:      {Name: "path_changed"},
	addressConflicts: {Name: "address_conflicts"},
	macSwitches:      {Name: "mac_switches"},
	retransmissions:  {Name: "retransmissions"},
	flows:            {Name: "flows"},
	messages:         {Name: "messages"},
	functionCode:     {Name: "function_code", Physical: true},
	commands:         {Name: "commands", Physical: true},
	opensBreaker:     {Name: "opens_breaker", Physical: true},
	setPointJump:     {Name: "set_point_jump", Physical: true},
	analogJump:       {Name: "analog_jump", Physical: true},
	binaryChanges:    {Name: "binary_changes", Physical: true},
}

// Row holds the features of one message.
type Row struct {
	// Time is Unix time in nanoseconds.
	Time int64
	// Values follow Columns. NaN marks one that does not apply to the message.
	Values [columnCount]float64
}

// Table collects rows by column. Its zero value is empty.
type Table struct {
	Times  []int64
	Values [columnCount][]float64
}

// Append adds a row.
func (t *Table) Append(row *Row) {
	t.Times = append(t.Times, row.Time)
	for i, value := range &row.Values {
		t.Values[i] = append(t.Values[i], value)
	}
}
