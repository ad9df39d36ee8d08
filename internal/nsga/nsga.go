// Package nsga minimises several objectives over bit strings with NSGA-II (Deb,
// Pratap, Agarwal and Meyarivan 2002).
package nsga

import (
	"bytes"
	"context"
	"fmt"
	"math/rand/v2"
	"slices"

	"credence/internal/seed"
)

const (
	crossoverRate = 0.9
	// maxTries bounds the search for a new string, as a small space runs out.
	maxTries = 50
)

// Problem is a set of objectives to minimise.
type Problem struct {
	// Bits is the length of a string, of which MinOnes to MaxOnes bits are set.
	Bits, MinOnes, MaxOnes int
	// Evaluate is called at most once for each string, which it must not change.
	Evaluate func(bits []byte) []float64
}

// Settings configures Minimise.
type Settings struct {
	// Generations includes the first, random one, so there are at most
	// Population × Generations evaluations.
	Population, Generations int
	Seed                    uint64
}

// Individual is a string of bits, each 0 or 1, with its objectives. Neither may be changed.
type Individual struct {
	Bits       []byte
	Objectives []float64
}

// Minimise visits the first front of each generation, sorted by objectives.
func Minimise(ctx context.Context, problem Problem, settings Settings, visit func(front []Individual)) error {
	if problem.MinOnes < 0 || problem.MinOnes > problem.MaxOnes || problem.MaxOnes > problem.Bits {
		return fmt.Errorf("a string of %d bits cannot have %d to %d ones", problem.Bits, problem.MinOnes, problem.MaxOnes)
	}
	if settings.Population < 1 || settings.Generations < 1 {
		return fmt.Errorf("a search needs individuals and generations, and has %d and %d", settings.Population, settings.Generations)
	}
	s := search{Problem: problem, random: seed.Rand(settings.Seed, "nsga"), seen: map[string]bool{}}
	var population []member
	for range settings.Generations {
		parents := population
		for range settings.Population {
			if err := ctx.Err(); err != nil {
				return err
			}
			bits, found := s.novel(parents)
			if !found {
				break
			}
			population = append(population, member{Individual: Individual{bits, problem.Evaluate(bits)}})
		}
		population = survivors(population, settings.Population)
		visit(firstFront(population))
	}
	return nil
}

type search struct {
	Problem
	random *rand.Rand
	seen   map[string]bool
}

// novel returns a string within the bounds that has not been evaluated yet.
func (s *search) novel(parents []member) (bits []byte, found bool) {
	bits = make([]byte, s.Bits)
	for range maxTries {
		if len(parents) == 0 {
			// Fair coins would give only strings with about half their bits set.
			ones := s.MinOnes + s.random.IntN(s.MaxOnes-s.MinOnes+1)
			clear(bits)
			s.repair(bits, ones, ones)
		} else {
			s.breed(bits, s.tournament(parents), s.tournament(parents))
			s.repair(bits, s.MinOnes, s.MaxOnes)
		}
		if !s.seen[string(bits)] {
			s.seen[string(bits)] = true
			return bits, true
		}
	}
	return nil, false
}

// tournament returns the better of two parents, which are sorted best first.
func (s *search) tournament(parents []member) []byte {
	return parents[min(s.random.IntN(len(parents)), s.random.IntN(len(parents)))].Bits
}

// breed crosses uniformly, as neighbouring bits need not be related, and flips
// one bit on average.
func (s *search) breed(child, mother, father []byte) {
	copy(child, mother)
	cross := s.random.Float64() < crossoverRate
	for i := range child {
		if cross && s.random.IntN(2) == 0 {
			child[i] = father[i]
		}
		if s.random.IntN(len(child)) == 0 {
			child[i] ^= 1
		}
	}
}

// repair flips as few bits as bring the ones within the bounds, at random.
func (s *search) repair(bits []byte, least, most int) {
	ones := bytes.Count(bits, []byte{1})
	for _, i := range s.random.Perm(len(bits)) {
		switch {
		case ones < least && bits[i] == 0:
			bits[i], ones = 1, ones+1
		case ones > most && bits[i] == 1:
			bits[i], ones = 0, ones-1
		}
	}
}

func firstFront(population []member) (front []Individual) {
	for _, m := range population {
		if m.rank == 0 {
			front = append(front, m.Individual)
		}
	}
	slices.SortStableFunc(front, func(a, b Individual) int { return slices.Compare(a.Objectives, b.Objectives) })
	return front
}
