package table

import (
	"strings"
	"time"
)

// hourMemo spares the slow trying of spellings for a time that differs from the last only within the hour.
type hourMemo struct {
	before, after string
	within        time.Duration
	last          dated
	// sure is set once two readings have shown that what was cut is minutes and seconds.
	known, sure bool
}

func (m *hourMemo) read(text string, slow func() (dated, error)) (dated, error) {
	before, after, within := CutMinutes(text)
	same, guess := m.known && before == m.before && after == m.after, m.last.add(within-m.within)
	if same && (m.sure || within == m.within) {
		return guess, nil
	}
	found, err := slow()
	*m = hourMemo{before: before, after: after, within: within, last: found, known: err == nil, sure: same && found == guess}
	return found, err
}

// CutMinutes cuts the minutes and any seconds out of a time, as :50:12.25 or :50.
func CutMinutes(text string) (before, after string, within time.Duration) {
	sixtieths := func(text string) (time.Duration, bool) {
		if len(text) < 3 || text[0] != ':' || text[1] < '0' || text[1] > '5' || !IsDigit(text[2]) {
			return 0, false
		}
		return time.Duration(text[1]-'0')*10 + time.Duration(text[2]-'0'), true
	}
	start := max(strings.IndexByte(text, ':'), 0)
	minutes, ok := sixtieths(text[start:])
	if !ok {
		return text, "", 0
	}
	within, after = minutes*time.Minute, text[start+3:]
	if seconds, ok := sixtieths(after); ok {
		within, after = within+seconds*time.Second, after[3:]
		if strings.HasPrefix(after, ":") {
			// The first colon came before the hour, as in 04/Mar/2024:12:50:12.
			return text, "", 0
		}
		var fraction time.Duration
		fraction, after = CutFraction(after)
		within += fraction
	}
	return text[:start], after, within
}

// CutFraction reads the .25 or ,25 of a second with which text may start.
func CutFraction(text string) (fraction time.Duration, rest string) {
	if len(text) < 2 || text[0] != '.' && text[0] != ',' || !IsDigit(text[1]) {
		return 0, text
	}
	end := 1
	for unit := time.Second / 10; end < len(text) && IsDigit(text[end]); end, unit = end+1, unit/10 {
		fraction += time.Duration(text[end]-'0') * unit
	}
	return fraction, text[end:]
}
