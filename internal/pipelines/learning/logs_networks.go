package learning

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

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

// network lists some logs by their numbers.
type network []int

func (n network) name(files []logFile) string {
	var names []string
	for _, log := range n {
		names = append(names, files[log].name)
	}
	return words.ListSome(names, 3)
}

func (n network) clashes(other network, files []logFile) bool {
	return slices.ContainsFunc(n, func(a int) bool {
		return slices.ContainsFunc(other, func(b int) bool { return files[a].clashes(files[b]) })
	})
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
	numbers := make([]int, len(files))
	for number := range numbers {
		numbers[number] = number
	}
	slices.SortFunc(numbers, func(i, j int) int {
		a, b := files[i], files[j]
		return cmp.Or(cmp.Compare(a.name, b.name), cmp.Compare(a.first, b.first), cmp.Compare(a.last, b.last), a.alerts-b.alerts)
	})
	for _, number := range numbers {
		log := files[number]
		if twin := slices.IndexFunc(networks, func(n network) bool { return files[n[0]].fingerprint == log.fingerprint }); log.alerts == 0 {
			notes = append(notes, log.name+" holds no alerts.")
		} else if twin >= 0 {
			notes = append(notes, omission.Of("log", log.name, "it holds the same alerts as "+networks[twin].name(files)).String())
		} else {
			networks = append(networks, network{number})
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
	fit := func(a, b network) bool { return how == oneNetwork || how == byOverlap && !a.clashes(b, files) }
	folder := func(n network) string { return path.Dir(files[n[0]].name) }
	networks, notes = distinctLogs(files)
	networks = merge(networks, func(a, b network) bool { return strings.EqualFold(folder(a), folder(b)) && fit(a, b) })
	networks = merge(networks, fit)
	var names []string
	for _, n := range networks {
		assumed := slices.IndexFunc(n, func(log int) bool { return files[log].assumed })
		if stated := slices.IndexFunc(n, func(log int) bool { return !files[log].assumed }); assumed >= 0 && stated >= 0 {
			return nil, nil, refusal.Field("logs", "%s does not state its year or its time zone; give both, so that its alerts line up with those of %s",
				files[n[assumed]].name, files[n[stated]].name)
		}
		names = append(names, "("+n.name(files)+")")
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
