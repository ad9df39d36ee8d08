package learning

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"credence/internal/lists"
	"credence/internal/menu"
	"credence/internal/pipelines/logfiles"
	"credence/internal/words"
)

// What several logs may be.
const byOverlap, oneNetwork, oneEach = "auto", "one", "each"

var networkChoices = menu.Options{
	{Value: byOverlap, Label: "Kept apart if of one format and time"},
	{Value: oneNetwork, Label: "One network"},
	{Value: oneEach, Label: "One network each"},
}

// network is the logs whose alerts may be linked.
type network []logfiles.File

func (n network) name() string {
	return words.ListSome(lists.Map(n, func(log logfiles.File) string { return log.Name }), 3)
}

func (n network) clashes(other network) bool {
	return slices.ContainsFunc(n, func(log logfiles.File) bool {
		return slices.ContainsFunc(other, func(o logfiles.File) bool { return clash(log, o) })
	})
}

// clash reports whether two logs are of one format and time. Rotated logs may
// overlap by a little.
func clash(l, other logfiles.File) bool {
	const little = 0.01
	overlap := min(l.Last, other.Last) - max(l.First, other.First)
	return l.Format == other.Format && overlap >= little*min(l.Last-l.First, other.Last-other.First)
}

// merge adds each network to the first one that it fits.
func merge(networks []network, fit func(a, b network) bool) (merged []network) {
	for _, n := range networks {
		if at := slices.IndexFunc(merged, func(earlier network) bool { return fit(earlier, n) }); at >= 0 {
			merged[at] = append(merged[at], n...)
		} else {
			merged = append(merged, n)
		}
	}
	return merged
}

// groupLogs tells which logs are of one network. Those of one folder are joined first.
func groupLogs(files []logfiles.File, how string) (networks []network, notes []string, err error) {
	fit := func(a, b network) bool { return how == oneNetwork || how == byOverlap && !a.clashes(b) }
	folder := func(n network) string { return path.Dir(n[0].Name) }
	files, notes = logfiles.Distinct(files)
	networks = lists.Map(files, func(log logfiles.File) network { return network{log} })
	networks = merge(networks, func(a, b network) bool { return strings.EqualFold(folder(a), folder(b)) && fit(a, b) })
	networks = merge(networks, fit)
	var names []string
	for _, n := range networks {
		if err := logfiles.CheckClocks(n); err != nil {
			return nil, nil, err
		}
		names = append(names, "("+n.name()+")")
	}
	switch {
	case how != byOverlap || len(networks) == 0:
	case len(networks) > 1:
		notes = append(notes, fmt.Sprintf("Logs of one format overlap in time, so they are kept apart as %d networks: %s. If they watch one network, say so.",
			len(networks), words.ListSome(names, 10)))
	case len(networks[0]) > 1:
		notes = append(notes, fmt.Sprintf("The %d logs are taken as one network, as no two of one format overlap in time.", len(networks[0])))
	}
	return networks, notes, nil
}
