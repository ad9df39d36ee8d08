package intake

import (
	"fmt"
	"net/url"
	"regexp"
	"slices"

	"credence/internal/format/testbedfile"
	"credence/internal/lists"
	"credence/internal/view"
)

// pile is the usable files of one drop, and what has been offered for them so far.
type pile struct {
	files  []view.Dropped
	offers []view.DropOffer
}

func (p *pile) of(contents ...view.Content) []view.Dropped {
	return lists.Where(p.files, func(file view.Dropped) bool {
		return slices.Contains(contents, file.Content) || slices.Contains(contents, file.Or)
	})
}

// only returns the file with a content, unless there are several to choose from.
func (p *pile) only(content view.Content) []view.Dropped {
	if files := p.of(content); len(files) == 1 {
		return files
	}
	return nil
}

// field gives files to a field of a spec.
type field struct {
	name  string
	files []view.Dropped
}

// add makes an offer, unless its first field has no files.
func (p *pile) add(offer view.DropOffer, fields ...field) {
	if len(fields[0].files) == 0 {
		return
	}
	offer.Values = url.Values{}
	for _, field := range fields {
		for _, file := range field.files {
			offer.Values.Add(field.name, file.String())
		}
		offer.Files = append(offer.Files, field.files...)
	}
	p.offers = append(p.offers, offer)
}

// maxEach bounds the offers that differ only in their file.
const maxEach = 3

// addEach makes an offer for each of some files.
func (p *pile) addEach(offer view.DropOffer, each field, others ...field) {
	id := offer.ID
	for i, file := range each.files[:min(len(each.files), maxEach)] {
		if i > 0 {
			offer.ID = fmt.Sprint(id, "-", i+1)
		}
		p.add(offer, append([]field{{each.name, []view.Dropped{file}}}, others...)...)
	}
}

var evaluateFusion = view.DropOffer{
	ID: "fusion", Kind: "fusion", Title: "Evaluate fusion",
	About: "Trains a classifier for each sensor, fuses them, and scores the result on the marked attacks.",
}

func offersFor(files []view.Dropped, hasDetectors bool) []view.DropOffer {
	p := &pile{files: lists.Where(files, func(file view.Dropped) bool { return file.Problem == "" })}
	// The published layout tells its scenarios and sensors by the files' paths, so they are of use only together.
	if slices.ContainsFunc(files, func(file view.Dropped) bool { return testbedfile.IsPublished(file.Name) }) {
		evaluate := evaluateFusion
		evaluate.Action, evaluate.Files, evaluate.Values = view.PackAndRun, files, url.Values{}
		return []view.DropOffer{evaluate}
	}
	p.offerDatasets()
	p.offerForAlerts()
	p.offerDroppedDetectors()
	p.offerCheck()
	// A baseline is for normal operation, which a table with several labels is not.
	if slices.ContainsFunc(p.files, labelVaries) {
		p.offerEvaluation()
		p.offerBaseline(hasDetectors)
	} else {
		p.offerBaseline(hasDetectors)
		p.offerEvaluation()
	}
	p.offerRecordingAsDataset()
	p.offerImports()
	return p.offers
}

func (p *pile) offerDatasets() {
	p.addEach(view.DropOffer{
		ID: "manifest", Action: view.ImportManifest, Title: "Import the data set", About: "Joins the manifest to its files, which you drop with it.",
	}, field{files: p.of(view.ManifestFile)})
	p.addEach(evaluateFusion, field{"dataset", p.of(view.DatasetZip)})
	p.addEach(view.DropOffer{
		ID: "dataset-baseline", Kind: "baseline", Title: "Learn a baseline",
		About: "Learns normal operation, and leaves out the marked attacks.",
	}, field{"dataset", p.of(view.DatasetZip)})
}

func (p *pile) offerForAlerts() {
	logs, tiers := field{"logs", p.of(view.AlertLog)}, field{"node_table", p.only(view.NodeTable)}
	action := view.StartRun
	if len(logs.files) == 0 {
		// The form is where columns are named.
		logs.files, action = p.of(view.UnclearLog), view.FillForm
	}
	p.add(view.DropOffer{
		ID: "triage", Kind: "triage", Action: action, Title: "Triage the alerts",
		About: "Fuses one network's alerts into a few ranked incidents.",
	}, logs, field{"attacks", p.only(view.MarkedAttacks)})
	p.add(view.DropOffer{
		ID: "learn", Kind: "learn", Action: action, Title: "Learn an attack graph",
		About: "Finds which alerts lead to which, how often and how soon.",
	}, logs, tiers)
	p.addEach(view.DropOffer{
		ID: "samples", Kind: "learn", Title: "Learn an attack graph from samples",
		About: "Takes each column for a node, and each row for an episode.",
	}, field{"samples", p.of(view.SampleTable, view.PlainTable)}, tiers)
}

func labelVaries(file view.Dropped) bool { return file.LabelVaries }

func (p *pile) recordings() []view.Dropped { return p.of(view.Capture, view.TimedTable) }

// judged returns what a detector can be applied to.
func (p *pile) judged() field {
	if files := p.of(view.Capture, view.TimedTable, view.LabelledRows, view.PlainTable); len(files) > 0 {
		return field{"files", files}
	}
	return field{"dataset", p.only(view.DatasetZip)}
}

var applyDetector = view.DropOffer{ID: "detect", Kind: "detect", Title: "Apply the detector", About: "Lists the incidents, with their hosts and reasons."}

func (p *pile) offerDroppedDetectors() {
	detect, judged := applyDetector, p.judged()
	if len(judged.files) == 0 {
		detect.Action = view.FillForm
	}
	p.addEach(detect, field{"detector", p.of(view.DetectorFile)}, judged)
}

// maxLater is as many files as fit in the address of a run's page.
const maxLater = 16

var namedNormal = regexp.MustCompile(`(?i)(^|[^a-z])(normal|benign|baseline)([^a-z]|$)`)

// splitNormal tells the recordings that are named as normal, or else the earliest, from the others.
func splitNormal(files []view.Dropped) (normal, others []view.Dropped) {
	isNormal := func(file view.Dropped) bool { return namedNormal.MatchString(file.Name) }
	if !slices.ContainsFunc(files, isNormal) {
		start := slices.Min(lists.Map(files, func(file view.Dropped) int64 { return file.Start }))
		isNormal = func(file view.Dropped) bool { return start == 0 || file.Start == start }
	}
	return lists.Where(files, isNormal), slices.DeleteFunc(slices.Clone(files), isNormal)
}

// offerCheck learns from some captures and tables, if there are others of their kind to hold against them.
func (p *pile) offerCheck() {
	var normal, later []view.Dropped
	for _, group := range lists.GroupBy(p.recordings(), func(file view.Dropped) view.Content { return file.Content }) {
		some, others := splitNormal(group.Items)
		normal, later = append(normal, some...), append(later, others...)
	}
	if len(later) > 0 && len(later) <= maxLater && !slices.ContainsFunc(normal, labelVaries) {
		p.add(view.DropOffer{
			ID: "check", Kind: "baseline", Title: "Learn a baseline, then check the rest", Later: later,
			About: "Takes what is named as normal, or else the earliest, for normal operation. The run's page then applies it to the rest.",
		}, field{"files", normal})
	}
}

func (p *pile) offerBaseline(hasDetectors bool) {
	baseline := view.DropOffer{ID: "baseline", Kind: "baseline", Title: "Learn a baseline", About: "Takes this for normal operation, and makes a detector of it."}
	if len(p.recordings()) > 1 {
		baseline.Action, baseline.About = view.FillForm, "Makes a detector of normal operation. Keep only the files without an attack."
	}
	p.add(baseline, field{"files", p.recordings()})
	if hasDetectors && len(p.of(view.DetectorFile)) == 0 {
		detect := applyDetector
		detect.Action, detect.Title = view.FillForm, "Apply a saved detector"
		p.add(detect, p.judged())
	}
}

func (p *pile) offerEvaluation() {
	others := lists.Where(p.files, func(file view.Dropped) bool {
		return !file.LabelVaries && (file.Label != "" || file.Content == view.PlainTable)
	})
	tables := slices.Concat(lists.Where(p.files, labelVaries), others)
	if len(tables) == 0 {
		tables = lists.Where(p.only(view.TimedTable), func(file view.Dropped) bool { return !file.Long })
	}
	p.addEach(view.DropOffer{
		ID: "table", Action: view.MakeTableDataset, Title: "Evaluate on its labels",
		About: "If a column marks the attacks, you choose it, and see how well classifiers find them.",
	}, field{files: tables})
}

func (p *pile) offerRecordingAsDataset() {
	// An evaluation needs a column for each signal.
	if len(p.of(view.ManifestFile)) == 0 && !slices.ContainsFunc(p.files, func(file view.Dropped) bool { return file.Long }) {
		p.add(view.DropOffer{
			ID: "dataset", Action: view.MakeDataset, Title: "Make a data set",
			About: "Starts with these as one recording. You mark its attacks, add others, and evaluate fusion.",
		}, field{files: p.recordings()}, field{files: p.of(view.AlertLog)}, field{files: p.only(view.MarkedAttacks)})
	}
}

func (p *pile) offerImports() {
	open := view.DropOffer{
		ID: "graph", Action: view.ImportGraph, Title: "Open in the workbench", About: "Edit the graph, ask what is at risk, and watch alerts on it.",
	}
	p.addEach(open, field{files: p.of(view.GraphFile)})
	open.ID = "mulval"
	p.add(open, field{files: p.of(view.HalfGraph)})
	p.addEach(view.DropOffer{
		ID: "sweep", Kind: "learning-sweep", Action: view.FillForm, Title: "Test the learners on it",
		About: "Draws alerts from the graph, and sees which learner recovers it.",
	}, field{"truth", p.only(view.GraphFile)})
	p.addEach(view.DropOffer{
		ID: "detector", Action: view.SaveDetector, Title: "Save the detector", About: "Adds it to the page Detectors, for everyone here.",
	}, field{files: p.of(view.DetectorFile)})
	p.addEach(view.DropOffer{
		ID: "bundle", Action: view.ImportBundle, Title: "Import the run", About: "Adds it to the runs, with its inputs and results.",
	}, field{files: p.of(view.BundleFile)})
	p.addEach(view.DropOffer{
		ID: "spec", Action: view.OpenSpec, Title: "Fill in a run from the spec", About: "Opens its form. Files that it names by a path have to be uploaded there.",
	}, field{files: p.of(view.SpecFile)})
	p.add(view.DropOffer{
		ID: "nvd", Action: view.SaveNVD, Title: "Add to the workbench", About: "An exploit can then take its probability from a CVE's number.",
	}, field{files: p.of(view.NVDFile)})
}
