package evaluate

import (
	"fmt"
	"slices"

	"credence/internal/lists"
)

// groupCount keeps four fifths of the scenarios to learn from.
const groupCount = 5

// grouping gives each labelled scenario the number of those that are held out with it.
type grouping []int

// trait is something that the scenarios to learn from should not lack: a location, or an attack at it. Every scenario has the empty location.
type trait struct {
	location string
	attacked bool
}

func (l labelled) traits() (traits []trait) {
	for _, location := range append(Locations(*l.Scenario.Scenario), "") {
		if traits = append(traits, trait{location, false}); len(l.truth) > 0 {
			traits = append(traits, trait{location, true})
		}
	}
	return traits
}

// groupsOf holds each scenario out alone, unless there are so many that this costs the square of their number.
// Then each goes to the group that has the least of its traits, where a rare trait counts for more.
func groupsOf(scenarios []labelled, settings Settings) grouping {
	groups := make(grouping, len(scenarios))
	if settings.Split != SplitScenario || settings.AloneUpTo == 0 || len(scenarios) <= max(settings.AloneUpTo, groupCount) {
		for i := range groups {
			groups[i] = i
		}
		return groups
	}
	traits, totals := lists.Map(scenarios, labelled.traits), map[trait]int{}
	for _, t := range slices.Concat(traits...) {
		totals[t]++
	}
	held := map[trait][groupCount]int{}
	for i, own := range traits {
		var shares [groupCount]float64
		for _, t := range own {
			for group, count := range held[t] {
				shares[group] += float64(count) / float64(totals[t]*totals[t])
			}
		}
		groups[i] = slices.Index(shares[:], slices.Min(shares[:]))
		for _, t := range own {
			counts := held[t]
			counts[groups[i]]++
			held[t] = counts
		}
	}
	return groups
}

// divide returns the items of a group's scenarios, and the rest.
func divide[T any](items []T, groups grouping, group int) (members, rest []T) {
	for i, item := range items {
		if groups[i] == group {
			members = append(members, item)
		} else {
			rest = append(rest, item)
		}
	}
	return members, rest
}

// GroupingNote tells the user that scenarios are not held out alone. It is empty if they are.
func (c Coverage) GroupingNote() string {
	if !slices.ContainsFunc(c.Groups, func(name string) bool { return name != "" }) {
		return ""
	}
	return fmt.Sprintf("The scenarios are many, so they are held out in %d groups, and each is scored by models that learned from the other groups. "+
		"To hold each out alone, which takes far longer, raise alone_up_to.", groupCount)
}
