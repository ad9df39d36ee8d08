package triaging

import (
	"cmp"
	"slices"
	"strings"
	"unicode"

	"credence/internal/lists"
	"credence/internal/triage"
)

// maxSpellings bounds the memory of a live log. Further hosts are told in lower case.
const maxSpellings = 100_000

// spellings holds how the logs write each host, by its name in lower case. Of several, that with the fewest leading capitals stands.
type spellings map[string]string

// fold returns the name by which triage knows a host, as sensors differ in letter case.
func (s spellings) fold(host string) string {
	folded := strings.ToLower(host)
	if known, found := s[folded]; host > known && (found || len(s) < maxSpellings) && strings.ContainsFunc(host, unicode.IsLetter) {
		s[strings.Clone(folded)] = strings.Clone(host)
	}
	return folded
}

func (s spellings) of(host string) string { return cmp.Or(s[host], host) }

// restore returns an incident with its hosts as the logs write them.
func (s spellings) restore(i triage.Incident) triage.Incident {
	i.Hosts, i.Peaks, i.Evidence = lists.Map(i.Hosts, s.of), slices.Clone(i.Peaks), slices.Clone(i.Evidence)
	for at, p := range i.Peaks {
		i.Peaks[at].Host, i.Peaks[at].Support.Host = s.of(p.Host), s.of(p.Support.Host)
	}
	for at, e := range i.Evidence {
		i.Evidence[at].Host, i.Evidence[at].Peers = s.of(e.Host), lists.Map(e.Peers, s.of)
	}
	return i
}
