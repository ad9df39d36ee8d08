package alertlog

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"
	_ "time/tzdata" // Zone names must work on a machine without a zone database.
)

// The offsets in use on Earth.
const minOffset, maxOffset = -12 * time.Hour, 14 * time.Hour

var (
	zoneOffset = regexp.MustCompile(`^(?:UTC|GMT)?([+-])(\d\d?)(?::?([0-5]\d))?$`)
	zoneWord   = regexp.MustCompile(`[A-Za-z]+`)
)

// ParseZone reads UTC, an offset such as UTC-5 or -05:00 (both five hours behind
// UTC), or an IANA name. It also reads the String of any zone from this package.
func ParseZone(text string) (*time.Location, error) {
	compact := strings.NewReplacer(" ", "", "−", "-", "–", "-").Replace(strings.ToUpper(strings.TrimSpace(text)))
	if compact == "UTC" || compact == "GMT" || compact == "Z" {
		return time.UTC, nil
	}
	if parts := zoneOffset.FindStringSubmatch(compact); parts != nil {
		hours, _ := strconv.Atoi(parts[1] + parts[2])
		minutes, _ := strconv.Atoi(parts[1] + "0" + parts[3])
		if offset := time.Duration(hours*60+minutes) * time.Minute; minOffset <= offset && offset <= maxOffset {
			return fixedZone(offset), nil
		}
	}
	// Abbreviations such as CST stand for several zones, and have no slash.
	if name := strings.ReplaceAll(strings.TrimSpace(text), " ", "_"); strings.Contains(name, "/") {
		capitalised := zoneWord.ReplaceAllStringFunc(name, func(word string) string {
			return strings.ToUpper(word[:1]) + strings.ToLower(word[1:])
		})
		for _, spelling := range [...]string{name, capitalised} {
			if zone, err := time.LoadLocation(spelling); err == nil {
				return zone, nil
			}
		}
	}
	return nil, fmt.Errorf("%.60q is not a time zone such as UTC, UTC-5, -05:00 or America/Chicago", text)
}

func fixedZone(offset time.Duration) *time.Location {
	if offset == 0 {
		return time.UTC
	}
	seconds := int(offset / time.Second)
	return time.FixedZone(time.Time{}.In(time.FixedZone("", seconds)).Format("UTC-07:00"), seconds)
}
