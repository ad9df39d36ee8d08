package datasets

import (
	"context"
	"fmt"
	"slices"

	"credence/internal/format/testbedfile"
	"credence/internal/record"
)

// Numbers tell a data set's scenarios and files apart for as long as they exist,
// whatever they are renamed to and whatever is removed before them. Pages name
// them so. A manifest has no place for them, so they follow from its history.
type Numbers struct {
	// Scenarios and Files are in the manifest's order, and count from 1 as they were added.
	Scenarios           []int
	Files               [][]int
	scenarios, allFiles int
}

// number gives a set its Numbers, going on from the version that was last numbered.
func (s *Service) number(ctx context.Context, set Set) (Set, error) {
	known, _ := s.numbered.Get(set.ID)
	if known.Version > set.Version {
		known = Set{}
	}
	if known.Version < set.Version {
		versions, err := s.shelves.ItemVersions(ctx, record.DatasetShelf, set.ID)
		if err != nil {
			return set, err
		}
		for _, item := range slices.Backward(versions[len(versions)-set.Version : len(versions)-known.Version]) {
			next := Set{Item: item}
			if err := s.shelves.ReadJSON(item.SHA256, &next.Manifest); err != nil {
				return set, err
			}
			next.Numbers = known.numbersOf(next.Manifest)
			known = next
		}
		s.numbered.Add(set.ID, known)
	}
	set.Numbers = known.Numbers
	return set, nil
}

// numbersOf returns the numbers of the version that follows s.
func (s Set) numbersOf(next testbedfile.Manifest) Numbers {
	numbers := Numbers{scenarios: s.Numbers.scenarios, allFiles: s.Numbers.allFiles}
	byName := func(list []testbedfile.ManifestScenario, i int) string { return list[i].Name }
	byPlace := func(list []testbedfile.ManifestScenario, i int) string { return fmt.Sprint(i, " of ", len(list)) }
	byLocation := func(list []testbedfile.ManifestFile, i int) string { return list[i].Path + "\x00" + list[i].Location }
	byPath := func(list []testbedfile.ManifestFile, i int) string { return list[i].Path }
	numbers.Scenarios = inherit(s.Manifest.Scenarios, next.Scenarios, s.Numbers.Scenarios, &numbers.scenarios, byName, byPlace)
	for i, scenario := range next.Scenarios {
		var files []testbedfile.ManifestFile
		var fileNumbers []int
		if at := slices.Index(s.Numbers.Scenarios, numbers.Scenarios[i]); at >= 0 {
			files, fileNumbers = s.Manifest.Scenarios[at].Files, s.Numbers.Files[at]
		}
		numbers.Files = append(numbers.Files, inherit(files, scenario.Files, fileNumbers, &numbers.allFiles, byLocation, byPath))
	}
	return numbers
}

// inherit passes each number of a list on to the entry of the next that has the
// same key, trying the keys in turn. The other entries count on from last.
func inherit[T any](list, next []T, numbers []int, last *int, keys ...func([]T, int) string) []int {
	inherited, passed := make([]int, len(next)), map[int]bool{}
	for _, key := range keys {
		free := map[string]int{}
		for i, number := range numbers {
			if !passed[number] {
				free[key(list, i)] = number
			}
		}
		for i := range next {
			if number := free[key(next, i)]; inherited[i] == 0 && number != 0 && !passed[number] {
				inherited[i], passed[number] = number, true
			}
		}
	}
	for i := range inherited {
		if inherited[i] == 0 {
			*last++
			inherited[i] = *last
		}
	}
	return inherited
}
