package view

import (
	"net/url"

	"credence/internal/experiment"
)

// Content is what a file holds, in the words that a page shows.
type Content string

// The contents that are recognised.
const (
	Unknown       Content = "Not recognised"
	AlertLog      Content = "Alert log"
	UnclearLog    Content = "Perhaps an alert log"
	Capture       Content = "Capture"
	TimedTable    Content = "Table over time"
	LabelledRows  Content = "Labelled table"
	SampleTable   Content = "Table of samples"
	PlainTable    Content = "Table"
	MarkedAttacks Content = "Marked attacks"
	NodeTable     Content = "Tiers and substations"
	GraphFile     Content = "Graph"
	HalfGraph     Content = "Half a graph"
	DetectorFile  Content = "Detector"
	DatasetZip    Content = "Data set"
	ManifestFile  Content = "Manifest"
	BundleFile    Content = "Bundle"
	SpecFile      Content = "Spec"
	NVDFile       Content = "CVE records"
)

// Dropped is an upload, and what its start shows it to be.
type Dropped struct {
	experiment.Input
	Size    int64
	Content Content
	// Or is what else a table over time may be, if anything.
	Or Content
	// Detail names the format, or tells what was seen.
	Detail string
	// Label is the column of a table that looks like its labels.
	Label string
	// LabelVaries tells that the column holds several values, so that not every row is normal.
	LabelVaries bool
	// Long tells that a table over time has a row for each reading, which only a baseline reads.
	Long bool
	// Start is when a recording begins, in Unix nanoseconds, or 0.
	Start int64
	// Problem says why the file is of no use.
	Problem string
}

// Action is what taking an offer does.
type Action int

// The actions. StartRun and FillForm take the offer's Kind and Values, and the others its Files.
const (
	StartRun Action = iota
	FillForm
	// PackAndRun is StartRun on a zip of the Files, as the data set.
	PackAndRun
	OpenSpec
	ImportGraph
	ImportBundle
	ImportManifest
	MakeDataset
	MakeTableDataset
	SaveDetector
	SaveNVD
)

// DropOffer is something that can be done with dropped files.
type DropOffer struct {
	// ID tells it from the other offers for the same files.
	ID           string
	Title, About string
	Action       Action
	Files        []Dropped
	// Kind names a kind of experiment, and Values fills its file fields.
	Kind   string
	Values url.Values
	// Later are the recordings to which the run's detector is then to be applied.
	Later []Dropped
}
