package learning

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"credence/internal/pipelines/experiment"
	"credence/internal/pipelines/report"
	"credence/internal/words"
)

// What several logs may be.
const byOverlap, oneNetwork, oneEach = "auto", "one", "each"

var networkChoices = []report.Option{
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

// clashes reports whether two logs are of one format and time. Rotated logs may
// overlap by a little.
func (l logFile) clashes(other logFile) bool {
	const little = 0.01
	overlap := min(l.last, other.last) - max(l.first, other.first)
	return l.format == other.format && overlap >= little*min(l.last-l.first, other.last-other.first)
}

// groupLogs tells which logs are of one network. It leaves out the empty ones, and
// copies, which would double the evidence.
func groupLogs(files []logFile, how string) (networks []network, notes []string, err error) {
	for number, log := range files {
		if twin := slices.IndexFunc(files[:number], func(l logFile) bool { return l.fingerprint == log.fingerprint }); log.alerts == 0 {
			notes = append(notes, log.name+" holds no alerts.")
		} else if twin >= 0 {
			notes = append(notes, fmt.Sprintf("%s is left out: it holds the same alerts as %s.", log.name, files[twin].name))
		} else if at := networkFor(files, networks, log, how); at >= 0 {
			networks[at] = append(networks[at], number)
		} else {
			networks = append(networks, network{number})
		}
	}
	var names []string
	for _, n := range networks {
		assumed := slices.IndexFunc(n, func(log int) bool { return files[log].assumed })
		if stated := slices.IndexFunc(n, func(log int) bool { return !files[log].assumed }); assumed >= 0 && stated >= 0 {
			return nil, nil, experiment.Invalid("logs", "%s does not state its year or its time zone; give both, so that its alerts line up with those of %s",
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

// networkFor returns the network that a log joins, or -1. Where several would do,
// it is one from the log's own folder.
func networkFor(files []logFile, networks []network, log logFile, how string) int {
	best := -1
	for at, n := range networks {
		if how == oneEach || how == byOverlap && slices.ContainsFunc(n, func(other int) bool { return log.clashes(files[other]) }) {
			continue
		}
		if slices.ContainsFunc(n, func(other int) bool { return strings.EqualFold(path.Dir(files[other].name), path.Dir(log.name)) }) {
			return at
		}
		if best < 0 {
			best = at
		}
	}
	return best
}
