package learning

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	"credence/internal/lists"
	"credence/internal/menu"
	"credence/internal/omission"
	"credence/internal/refusal"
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
type network []logFile

func (n network) name() string {
	return words.ListSome(lists.Map(n, func(log logFile) string { return log.name }), 3)
}

func (n network) clashes(other network) bool {
	return slices.ContainsFunc(n, func(log logFile) bool { return slices.ContainsFunc(other, log.clashes) })
}

// clashes reports whether two logs are of one format and time. Rotated logs may
// overlap by a little.
func (l logFile) clashes(other logFile) bool {
	const little = 0.01
	overlap := min(l.last, other.last) - max(l.first, other.first)
	return l.format == other.format && overlap >= little*min(l.last-l.first, other.last-other.first)
}

// distinctLogs returns each log as a network of its own, in an order that does not
// depend on theirs. It leaves out the empty ones, and copies, which would double the evidence.
func distinctLogs(files []logFile) (networks []network, notes []string) {
	sorted := slices.SortedFunc(slices.Values(files), func(a, b logFile) int {
		return cmp.Or(cmp.Compare(a.name, b.name), cmp.Compare(a.first, b.first), cmp.Compare(a.last, b.last), a.alerts-b.alerts)
	})
	for _, log := range sorted {
		if twin := slices.IndexFunc(networks, func(n network) bool { return n[0].fingerprint == log.fingerprint }); log.alerts == 0 {
			notes = append(notes, log.name+" holds no alerts.")
		} else if twin >= 0 {
			notes = append(notes, omission.Of("log", log.name, "it holds the same alerts as "+networks[twin].name()).String())
		} else {
			networks = append(networks, network{log})
		}
	}
	return networks, notes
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
func groupLogs(files []logFile, how string) (networks []network, notes []string, err error) {
	fit := func(a, b network) bool { return how == oneNetwork || how == byOverlap && !a.clashes(b) }
	folder := func(n network) string { return path.Dir(n[0].name) }
	networks, notes = distinctLogs(files)
	networks = merge(networks, func(a, b network) bool { return strings.EqualFold(folder(a), folder(b)) && fit(a, b) })
	networks = merge(networks, fit)
	var names []string
	for _, n := range networks {
		assumed := slices.IndexFunc(n, func(log logFile) bool { return log.assumed })
		if stated := slices.IndexFunc(n, func(log logFile) bool { return !log.assumed }); assumed >= 0 && stated >= 0 {
			return nil, nil, refusal.Field("logs", "%s does not state its year or its time zone; give both, so that its alerts line up with those of %s",
				n[assumed].name, n[stated].name)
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
