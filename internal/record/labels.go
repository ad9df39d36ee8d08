package record

import (
	"slices"
	"strings"
)

// Limits on what users write about a run, in characters.
const (
	MaxNameLength    = 200
	MaxRemarksLength = 10000
	MaxTagLength     = 40
	MaxTags          = 20
)

// Labels is what users have written about a run.
type Labels struct {
	Name    string
	Remarks string `label:"notes"`
	Tags    []string
}

// Tidied returns the labels as they would be stored.
func (l Labels) Tidied() Labels {
	return Labels{strings.TrimSpace(l.Name), strings.TrimSpace(strings.ReplaceAll(l.Remarks, "\r\n", "\n")), tidyTags(l.Tags)}
}

// tidyTags splits tags at commas, and gives each one spelling.
func tidyTags(typed []string) (tags []string) {
	for tag := range strings.SplitSeq(strings.Join(typed, ","), ",") {
		if tag = TidyTag(tag); tag != "" {
			tags = append(tags, tag)
		}
	}
	slices.Sort(tags)
	return slices.Compact(tags)
}

// TidyTag gives a tag its one spelling.
func TidyTag(tag string) string { return strings.ToLower(strings.Join(strings.Fields(tag), " ")) }
