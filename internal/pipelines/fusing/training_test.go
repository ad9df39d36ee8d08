package fusing

import (
	"bytes"
	"net/url"
	"slices"
	"strings"
	"testing"
	"time"

	"credence/internal/detect"
	"credence/internal/experiment"
)

// trained runs an evaluation, and then the training that it offers under a query, as a server would store it.
func trained(t *testing.T, query string, fields ...string) (note string, file []byte) {
	run := func(settings []experiment.Setting, kind *experiment.Kind) (experiment.Spec, []string, []experiment.Outcome) {
		spec, err := kind.New(settings)
		check(t, err)
		plan, err := spec.Plan(t.Context(), experiment.Env{})
		check(t, err)
		outcomes, err := experiment.RunHere(t.Context(), spec, plan, experiment.Env{Threads: 1}, func() {})
		check(t, err)
		return spec, plan.Notes, outcomes
	}
	var settings []experiment.Setting
	for pair := range slices.Chunk(fields, 2) {
		settings = append(settings, experiment.Setting{Name: pair[0], Texts: strings.Split(pair[1], ",")})
	}
	spec, _, outcomes := run(settings, Evaluation)
	if _, err := spec.Keep(t.Context(), experiment.ResultsOf(Evaluation, outcomes), url.Values{"configuration": {"x"}}, "detector"); err == nil {
		t.Error("a configuration that the run lacks is not refused")
	}
	keepsake, err := spec.Keep(t.Context(), experiment.ResultsOf(Evaluation, outcomes), url.Values{"configuration": {query}}, "detector")
	check(t, err)
	stored, err := keepsake.Making.MarshalJSON()
	check(t, err)
	settings, err = experiment.ReadSettings(bytes.NewReader(stored))
	check(t, err)
	_, notes, outcomes := run(slices.DeleteFunc(settings, func(s experiment.Setting) bool { return s.Name == "kind" }), Training)
	return notes[0], outcomes[0].Detail
}

func TestTheSelectedConfigurationIsTrained(t *testing.T) {
	const title = "Adaptive discounting, Gaussian naive Bayes, 5 s, 2 alarms/h, trusting master"
	note, file := trained(t, title, "dataset", lab(t, func(scenarios) {}), "splits", "time",
		"classifiers", "dt,gnb", "rules", "dempster,adaptive", "windows", "15s,5s", "false_alarms_per_hour", "0,2", "trusted", "Master")
	detector, err := detect.Read(bytes.NewReader(file))
	check(t, err)
	fuse := detector.Fuse
	if detector.Classifier != "gnb" || fuse.Rule != "adaptive" || fuse.Window != 5*time.Second || !slices.Equal(fuse.Trusted, []string{"master"}) {
		t.Errorf("got %s with %+v", detector.Classifier, fuse)
	}
	if fuse.Threshold == defaultSpec().Threshold || !strings.EqualFold(note[:len(title)], title) || !strings.Contains(note, "It scored F1") {
		t.Errorf("got the threshold %v and the note %q", fuse.Threshold, note)
	}
}

func TestManyScenariosAreHeldOutInGroups(t *testing.T) {
	const note = "held out in 5 groups"
	fields := []string{"classifiers", "dt", "false_alarms_per_hour", "2", "faults", "inverted"}
	if page := said(t, Evaluation, append(fields, "alone_up_to", "5")...); !strings.Contains(page, note) || !strings.Contains(page, "from 14 scenarios") {
		t.Errorf("got %s", page)
	}
	if page := said(t, Evaluation, "classifiers", "gnb"); strings.Contains(page, note) {
		t.Errorf("got %s", page)
	}
}
