// Package alertlog reads the logs of intrusion detection systems.
package alertlog

import (
	"context"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"
	"time"

	"credence/internal/ingest/textfile"
)

// MaxAlerts limits the alerts in one log.
const MaxAlerts = 5_000_000

// Alert is one entry of a log.
type Alert struct {
	Time    time.Time
	Message string
}

var (
	snortHeading = regexp.MustCompile(`^\[\*\*\] +(?:\[\d+:\d+:\d+\] +)?"?(.*?)"? *\[\*\*\]$`)
	snortStamp   = regexp.MustCompile(`^\d\d/\d\d(/\d\d)?-\d\d:\d\d:\d\d(\.\d+)?`)
)

// ReadSnortFull reads a log in Snort's "full" format, in the file's order.
// Such a log states no zone and seldom a year: times are in the zone of near,
// and in the year that puts them closest to it.
func ReadSnortFull(ctx context.Context, name string, r io.Reader, near time.Time) ([]Alert, error) {
	lines, err := textfile.NewLines(ctx, name, r)
	if err != nil {
		return nil, err
	}
	var alerts []Alert
	// undated is the line of the heading that awaits its time, or 0.
	undated, firstText := 0, 0
	for {
		line, err := lines.Next()
		if errors.Is(err, io.EOF) {
			break
		}
		if err != nil {
			return nil, err
		}
		if line = strings.TrimSpace(line); line != "" && firstText == 0 {
			firstText = lines.Number()
		}
		if heading := snortHeading.FindStringSubmatch(line); heading != nil {
			if undated != 0 {
				break
			}
			if len(alerts) == MaxAlerts {
				return nil, textfile.Errorf(name, lines.Number(), "the log has more than the limit of %d alerts", MaxAlerts)
			}
			alerts, undated = append(alerts, Alert{Message: heading[1]}), lines.Number()
		} else if stamp := snortStamp.FindString(line); stamp != "" && undated != 0 {
			if alerts[len(alerts)-1].Time, err = parseStamp(stamp, near); err != nil {
				return nil, &textfile.Error{File: name, Line: lines.Number(), Err: err}
			}
			undated = 0
		}
	}
	switch {
	case undated != 0:
		return nil, textfile.Errorf(name, undated, "the alert is not followed by a time such as 10/17-12:50:12.262751")
	case len(alerts) == 0 && firstText != 0:
		return nil, textfile.Errorf(name, firstText, `expected Snort's full alerts, which start with "[**] [1:2:3] message [**]"`)
	}
	return alerts, nil
}

func parseStamp(stamp string, near time.Time) (time.Time, error) {
	if t, err := time.ParseInLocation("01/02/06-15:04:05", stamp, near.Location()); err == nil {
		return t.UTC(), nil
	}
	var nearest time.Time
	for year := near.Year() - 1; year <= near.Year()+1; year++ {
		t, err := time.ParseInLocation("2006/01/02-15:04:05", fmt.Sprintf("%d/%s", year, stamp), near.Location())
		if err == nil && t.Sub(near).Abs() < nearest.Sub(near).Abs() {
			nearest = t
		}
	}
	if nearest.IsZero() {
		return nearest, fmt.Errorf("%.40q is not a valid month/day and time", stamp)
	}
	return nearest.UTC(), nil
}
