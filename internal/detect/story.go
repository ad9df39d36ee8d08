package detect

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"credence/internal/baseline"
	"credence/internal/fusion"
	"credence/internal/lists"
)

// A reason tells up to maxTold causes in values, and as many in hosts and commands. maxKnown bounds those that it remembers.
const maxTold, maxKnown = 3, 4096

// story holds the distinct causes of a baseline's incident, in the order in which they came.
type story struct {
	told []chapter
	// known holds the untold too, so that none comes back as news.
	known map[causeKey]bool
}

type chapter struct {
	cause
	window int64
}

type causeKey struct {
	location string
	topic    baseline.Topic
	order    string
}

func (c cause) key() causeKey { return causeKey{fusion.LocationOf(c.source), c.Topic, c.Order} }

// add reports whether a cause is new. Where there is no room it replaces the weakest of an earlier window, but never the first.
func (s *story) add(c cause, window int64) bool {
	key := c.key()
	if s.known[key] || slices.ContainsFunc(s.told, func(t chapter) bool { return t.covers(c) }) {
		return false
	}
	if s.known == nil {
		s.known = map[causeKey]bool{}
	}
	if len(s.known) < maxKnown {
		s.known[key] = true
	} else if c.Rank < baseline.OfCommand {
		return false
	}
	alike := lists.Where(s.told, func(t chapter) bool { return (t.Rank == baseline.OfValue) == (c.Rank == baseline.OfValue) })
	if len(alike) == maxTold {
		spare := lists.Where(alike, func(t chapter) bool { return t.key() != s.told[0].key() && t.window < window && t.Rank <= c.Rank })
		if spare == nil {
			return true
		}
		weakest := slices.MinFunc(spare, func(a, b chapter) int {
			return cmp.Or(cmp.Compare(a.Rank, b.Rank), cmp.Compare(a.Strength, b.Strength))
		})
		s.told = slices.DeleteFunc(s.told, func(t chapter) bool { return t.key() == weakest.key() })
	}
	s.told = append(s.told, chapter{c, window})
	return true
}

// covers reports whether another cause adds nothing: the talk around a command, or the relations of a signal that is named.
func (c cause) covers(other cause) bool {
	return c.key().location == other.key().location &&
		(c.Topic == other.Topic && (other.Order == "" || other.Order == c.Order) || other.Topic == baseline.Topic{} && c.Signal == other.Signal)
}

func (s *story) String() string {
	text := strings.Join(lists.Map(s.told, func(t chapter) string { return t.Reason + "." }), " Also, ")
	if untold := len(s.known) - len(s.told); untold > 0 {
		text += fmt.Sprintf(" And %d more.", untold)
	}
	return text
}

func (s *story) clone() story { return story{slices.Clone(s.told), maps.Clone(s.known)} }
