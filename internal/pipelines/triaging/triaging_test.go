package triaging_test

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"credence/internal/experiment"
	"credence/internal/pipelines/triaging"
	. "credence/internal/site/sitetest"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// triaged returns the incidents in a log, after any earlier ones, and all that the run says.
func triaged(t *testing.T, log string, history ...string) (incidents []triaging.Line, said string) {
	settings := []experiment.Setting{{Name: "logs", Texts: []string{WriteFile(t, "alerts.csv", log)}}}
	for _, earlier := range history {
		settings = append(settings, experiment.Setting{Name: "history", Texts: []string{WriteFile(t, "earlier.csv", earlier)}})
	}
	spec := must(triaging.Triage.New(settings))
	plan := must(spec.Plan(t.Context(), experiment.Env{}))
	results := experiment.ResultsOf(triaging.Triage, must(experiment.RunHere(t.Context(), spec, plan, experiment.Env{Threads: 1}, func() {})))
	page := must(spec.Report(t.Context(), results, nil))
	return must(triaging.Lines(t.Context(), spec, results)), strings.Join(slices.Concat(plan.Notes, []string{page.Answer}, page.Support), "\n")
}

func TestALogInCapitalsKeepsItsSpelling(t *testing.T) {
	if found, _ := triaged(t, strings.ToUpper(AlertHeader+RoutineAlerts(-60, 2)+IntrusionAlerts)); len(found) != 1 || found[0].Hosts != "HOST1" {
		t.Errorf("got %+v", found)
	}
}

func TestARunSaysWhatItLacksOrLeavesOutOfThePast(t *testing.T) {
	earlier, today := AlertHeader+RoutineAlerts(-60, -1), AlertHeader+RoutineAlerts(-1, 2)+IntrusionAlerts
	_, said := triaged(t, today)
	WantText(t, said, "still learning what is usual when the logs ended, after 2 of 24 hours")
	_, said = triaged(t, earlier, today)
	WantText(t, said, "Left out 221 alerts of the earlier logs")
}

func TestARunIsCountedByDayLearnedFromAndCompared(t *testing.T) {
	s := Serve(t)
	log := WriteFile(t, "alerts.csv", AlertHeader+RoutineAlerts(-60, 2)+IntrusionAlerts)
	id := s.Submit(fmt.Sprintf(`{"kind": "triage", "logs": [%q]}`, log)).ID
	if days := s.Trials(id); !slices.Equal(days.Column("incidents"), []string{"0", "0", "1"}) {
		t.Errorf("the days are %v", days)
	}
	if alerts := ReadSheet(s.Call("GET", "api/v1/experiments/"+id+"/tables/alerts.csv", "").Body); len(alerts) != 42 {
		t.Errorf("the incident's alerts are %v", alerts)
	}
	s.Trials(API[Run](s, http.StatusCreated, "POST experiments/"+id+"/sequel", "").ID)
	WantText(t, s.Call("GET", "runs/"+id, "").Body, "“=&lt;b&gt;Exploit”")

	marked := fmt.Sprintf(`{"kind": "triage", "logs": [%q], "attacks": %q}`, log, WriteFile(t, "attacks.csv", "start,end\n2023-11-17 12:00,2023-11-17 12:05\n"))
	one, other := s.Submit(marked).ID, s.Submit(marked).ID
	s.Trials(one)
	s.Trials(other)
	WantText(t, s.Call("GET", "compare?run="+one+"&run="+other, "").Body, "Incidents a day 0.333 against 0.333")
}

func TestAShortLogIsNoAllClear(t *testing.T) {
	_, said := triaged(t, AlertHeader+RoutineAlerts(0, 1))
	WantText(t, said, "too short to judge")
}

func TestMarksOfOtherScenariosAreLeftOut(t *testing.T) {
	const always = ",2000-01-01,2100-01-01\n"
	spec := must(triaging.Triage.New([]experiment.Setting{
		{Name: "logs", Texts: []string{WriteFile(t, "North.csv", AlertHeader+RoutineAlerts(-60, 2))}},
		{Name: "attacks", Texts: []string{WriteFile(t, "marks.csv", "scenario,start,end\nnorth"+always+"south"+always+"west"+always)}},
	}))
	WantText(t, strings.Join(must(spec.Plan(t.Context(), experiment.Env{})).Notes, " "), "Left out 2 attacks of marks.csv")
}
