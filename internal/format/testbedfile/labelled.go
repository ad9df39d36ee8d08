package testbedfile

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
