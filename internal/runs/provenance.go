package runs

import (
	_ "embed"
	"fmt"
	"slices"
	"strings"

	"credence/internal/experiment"
	"credence/internal/lists"
	"credence/internal/record"
	"credence/internal/report"
	"credence/internal/version"
	"credence/internal/view"
	"credence/internal/words"
)

//go:embed papers.bib
var papers string

// provenanceOf describes a run by the versions that made it, which need not be this server's.
func provenanceOf(run record.Run, spec experiment.Spec) view.Provenance {
	release, commit := version.Split(run.ProductVersion)
	listed := experiment.FormOf(spec)[experiment.SeedField]
	seeds := "seed " + strings.Join(listed, "")
	if strings.Contains(seeds, ",") {
		seeds = "the seeds " + strings.Join(listed, "")
	}
	sentences := []string{fmt.Sprintf("We ran the experiment “%s” (kind %s, version %d) in Credence %s (commit %s), with %s, in %s.",
		spec.Kind().Title, run.Kind, run.KindVersion, release, commit, seeds, report.Count(run.Total, "trial"))}
	if succeeded := run.Done - run.Failed; succeeded < run.Total {
		sentences = append(sentences, fmt.Sprintf("The results rest on the %s that succeeded.", report.Count(succeeded, "trial")))
	}
	if run.Simulated {
		sentences = append(sentences, "The data was simulated.")
	}
	inputs := lists.Map(experiment.Inputs(spec), func(in experiment.Input) string { return fmt.Sprintf("%s (SHA-256 %.12s)", in.Name, in.SHA256) })
	if len(inputs) > 0 {
		sentences = append(sentences, "It read "+words.ListSome(inputs, 5)+".")
	}
	if settings := mainSettings(spec); settings != nil {
		sentences = append(sentences, "Its spec asked for the following, and lists the other settings. "+strings.Join(settings, " "))
	}
	// The notes have the users' own methods, and say where the run departed from its spec.
	sentences = append(sentences, run.Notes...)
	return view.Provenance{Release: release, Commit: commit, Methods: strings.Join(sentences, " "), BibTeX: strings.TrimSpace(papers)}
}

// mainSettings words the fields that a form shows unfolded, and any other that is not at its default.
func mainSettings(spec experiment.Spec) (settings []string) {
	form, defaults := experiment.FormOf(spec), experiment.FormOf(spec.Kind().Defaults())
	for _, field := range spec.Kind().Fields {
		texts := form[field.Name]
		changed, value := !slices.Equal(texts, defaults[field.Name]), strings.Join(lists.Map(texts, field.Choices.Label), ", ")
		if field.Widget == experiment.Switch {
			value = strings.NewReplacer("true", "yes", "false", "no").Replace(value)
		}
		// The fields without a group are those that every kind has.
		telling := changed || field.Widget != experiment.Switch && !strings.HasPrefix(field.Group, "More")
		if telling && field.Group != "" && value != "" && !field.TakesFiles() {
			settings = append(settings, field.Label+": "+value+".")
		}
	}
	return settings
}
