// Package duration reads and writes a length of time as people type it.
package duration

import (
	"cmp"
	"fmt"
	"strings"
	"time"
)

// Duration is a time.Duration that is written as text, such as "15s" or "-2h".
type Duration time.Duration

// SyntaxError is a text that is no duration.
type SyntaxError struct{ Text string }

func (e *SyntaxError) Error() string {
	return fmt.Sprintf("%.40q is not a duration with a unit, such as 90s, 30m or 2h", e.Text)
}

// Parse reads a duration, whatever its letter case and spaces. Empty text is zero.
func Parse(text string) (Duration, error) {
	parsed, err := time.ParseDuration(cmp.Or(strings.ToLower(strings.ReplaceAll(text, " ", "")), "0"))
	if err != nil {
		return 0, &SyntaxError{text}
	}
	return Duration(parsed), nil
}

var withoutZeros = strings.NewReplacer("h0m0s", "h", "m0s", "m")

// String leaves out the zeros of "6h0m0s".
func (d Duration) String() string { return withoutZeros.Replace(time.Duration(d).String()) }

// MarshalText writes what String returns.
func (d Duration) MarshalText() ([]byte, error) { return []byte(d.String()), nil }

// UnmarshalText reads what Parse reads.
func (d *Duration) UnmarshalText(text []byte) (err error) {
	*d, err = Parse(string(text))
	return err
}
