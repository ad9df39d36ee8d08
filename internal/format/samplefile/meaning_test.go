package samplefile

import (
	"fmt"
	"strings"
	"testing"

	"credence/internal/bayes"
	"credence/internal/seed"
)

func TestStatesKeepTheirMeaning(t *testing.T) {
	const flags = "a=0,1,1 b=1,0,0"
	for _, c := range []struct {
		file       string
		meaning    Meaning
		want, note string
	}{
		{"a,b\nsafe,Compromised\ncompromised,SAFE\ncompromised,safe\n", Meaning{}, flags, `"compromised" is taken as compromised`},
		{"a,b\nnormal,alert\nattack,ok\nattack,ok\n", Meaning{}, flags, `In b: "alert" is taken as compromised, and "ok" as safe`},
		{"a,b\nbenign,1\nDoS,-1\nDoS,-1\n", Meaning{}, flags, `"DoS" is taken as compromised`},
		{"a,b\n,x\n✓,\n✓,\n", Meaning{}, flags, "an empty cell as safe"},
		{"Title,\n,\na,b\nx,\n,\nx,x\n", Meaning{}, "a=1,1,0 b=0,1,0", "an empty cell as safe"},
		{"a,b\n0,1\n,\n1,0\n1,0\n", Meaning{}, flags, ""},
		{"a,b\n0,safe\n1,\n1,\n", Meaning{}, "a=0,1,1 b=0,,", ""},
		{"a,b\n1,red\n2,teal\n2,teal\n", Meaning{}, "a=1,2,2 b=red,teal,teal", "nothing tells which"},
		{"a,b\n1,red\n2,teal\n2,teal\n", Meaning{Compromised: []string{"2.0", "RED"}}, flags, "as you said"},
		{"a,b\nyes,no\nno,yes\nno,yes\n", Meaning{Compromised: []string{"No"}}, flags, "as you said"},
		{"a,b\n0,7\n2,0\n1,0\n", Meaning{Numbers: Counts}, flags, "counts of alerts"},
		{"a\n0\n0\n3\n40\n11\n", Meaning{}, "a=0,0,1,1,1", "counts of alerts"},
		{"a\n0\n0\n3\n40\n11\n", Meaning{Numbers: States}, "a=0,0,3,40,11", ""},
	} {
		samples, notes, err := ReadSamples(t.Context(), "f", strings.NewReader(c.file), c.meaning)
		if err != nil {
			t.Errorf("%q: %v", c.file, err)
			continue
		}
		note := strings.Join(notes, " ")
		if got := show(samples); got != c.want || !strings.Contains(note, c.note) || c.note == "" && note != "" {
			t.Errorf("%q: got %s with notes %q, want %s with %q", c.file, got, notes, c.want, c.note)
		}
	}
	_, _, err := ReadSamples(t.Context(), "f", strings.NewReader("a,b\nred,teal\nteal,red\n"), Meaning{Compromised: []string{"rde"}})
	if err == nil || !strings.Contains(err.Error(), `no column holds "rde"`) {
		t.Errorf("a misspelt state: %v", err)
	}
}

func TestCountsAreToldFromStates(t *testing.T) {
	rng := seed.Rand(1)
	count := func(most int, zero string) func(bool) string {
		return func(on bool) string {
			if !on {
				return zero
			}
			return fmt.Sprint(1 + rng.IntN(most))
		}
	}
	for name, cell := range map[string]func(bool) string{"few": count(3, "0"), "thousands": count(5000, "0"), "a pivot table": count(9, "")} {
		file, want := "a,b\n", [2]int{}
		for range 2000 {
			a := rng.Float64() < 0.7
			b := a && rng.Float64() < 0.5
			file += cell(a) + "," + cell(b) + "\n"
			for i, on := range []bool{a, b} {
				if !on {
					want[i]++
				}
			}
		}
		samples, _, err := ReadSamples(t.Context(), "f", strings.NewReader(file), Meaning{})
		if err != nil {
			t.Fatalf("%s: %v", name, err)
		}
		if got := [2]int{samples.Sets(0)[0].Count(), samples.Sets(1)[0].Count()}; got != want || bayes.CompromisedState(samples.States(1)) != 1 {
			t.Errorf("%s: %v safe cells of the states %v, want %v", name, got, samples.States(1), want)
		}
	}
	levels := "a,b\n"
	for range 2000 {
		a := rng.IntN(3)
		levels += fmt.Sprintf("%d,%d\n", a, (a+rng.IntN(2))%3)
	}
	if samples, _, err := ReadSamples(t.Context(), "f", strings.NewReader(levels), Meaning{}); err != nil || len(samples.States(0)) != 3 {
		t.Errorf("levels that tell of each other were not kept: %v", err)
	}
}
