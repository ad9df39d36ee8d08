package testbedfile

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"

	"credence/internal/format/capture"
	"credence/internal/testbed"
	"credence/internal/traffic"
)

var errNotADataset = errors.New("this is not a testbed data set: expected a file manifest.json, or a folder RawFiles with captures such as " +
	"RawFiles/master/Raw/UC2_master_5OS_poll30_dnp3_arp.json or tables such as " +
	"RawFiles/master/csvs/uc2_master_merged_phy_cyb_5os_30poll_encoded.csv, " +
	"and optionally Snort's alerts in RawFiles/snort and the attacker's captures in Adversary")

// snortZone is the zone of the published testbed's Snort clock.
var snortZone = time.FixedZone("UTC-5", -5*60*60)

// The patterns match paths in lower case.
var (
	scenarioPattern  = regexp.MustCompile(`uc(\d+)_[^/]*?(\d+)_?os_(?:poll_?)?(\d+)[^/]*$`)
	tablePattern     = regexp.MustCompile(`^rawfiles/([^/]+)/csvs/[^/]*encoded\.(csv|tsv|txt|xlsx)(\.gz)?$`)
	capturePattern   = regexp.MustCompile(`^rawfiles/([^/]+)/raw/[^/]+\.(json|pcap|pcapng|cap)(\.gz)?$`)
	snortPattern     = regexp.MustCompile(`^rawfiles/snort/[^/]+$`)
	adversaryPattern = regexp.MustCompile(`^adversary/[^/]+\.(json|pcap|pcapng|cap)(\.gz)?$`)
)

// published is the layout of the "Cyber-Physical Dataset for MiTM attacks in
// Power Systems" (Sahu et al.). It holds each scenario's files by its name.
type published map[string]*scenarioFiles

type scenarioFiles struct {
	// tables and captures are keyed by location.
	tables, captures map[string]source
	snort, adversary source
}

// publishedFolders returns the layout's top folders among the entries, or nil
// if the data set does not start here.
func publishedFolders(entries []fs.DirEntry) []fs.DirEntry {
	isTables := func(e fs.DirEntry) bool { return strings.EqualFold(e.Name(), "RawFiles") }
	if !slices.ContainsFunc(entries, isTables) {
		return nil
	}
	return slices.DeleteFunc(entries, func(e fs.DirEntry) bool {
		return !isTables(e) && !strings.EqualFold(e.Name(), "Adversary")
	})
}

// planPublished assigns files to scenarios.
func planPublished(files []source) (published, error) {
	plan, sensors := published{}, 0
	for _, file := range files {
		lower := strings.ToLower(file.name)
		table, raw := tablePattern.FindStringSubmatch(lower), capturePattern.FindStringSubmatch(lower)
		parts := scenarioPattern.FindStringSubmatch(lower)
		if parts == nil {
			if table != nil || raw != nil {
				return nil, fmt.Errorf("%s: the name tells no scenario; expected one like "+
					"uc2_master_merged_phy_cyb_5os_30poll_encoded.csv or UC2_master_5OS_poll30_dnp3_arp.json", file.name)
			}
			continue
		}
		name := fmt.Sprintf("UC%s_%sOS_%s", parts[1], parts[2], parts[3])
		own := cmp.Or(plan[name], &scenarioFiles{tables: map[string]source{}, captures: map[string]source{}})
		var rival source
		switch {
		case table != nil:
			location := publishedLocation(table[1])
			rival, own.tables[location] = own.tables[location], file
			sensors++
		case raw != nil:
			location := publishedLocation(raw[1])
			rival, own.captures[location] = preferOriginal(own.captures[location], file)
			sensors++
		case snortPattern.MatchString(lower):
			rival, own.snort = own.snort, file
		case adversaryPattern.MatchString(lower):
			rival, own.adversary = preferOriginal(own.adversary, file)
		default:
			continue
		}
		if rival.name != "" {
			return nil, fmt.Errorf("%s and %s play the same part in scenario %s; keep one of them", rival.name, file.name, name)
		}
		plan[name] = own
	}
	if sensors == 0 {
		return nil, errNotADataset
	}
	return plan, nil
}

func publishedLocation(folder string) string {
	if folder == "ds" {
		return "outstation"
	}
	return folder
}

// preferOriginal chooses a capture over tshark's JSON, which is an export of it.
// Two files of one sort are rivals.
func preferOriginal(held, found source) (rival, kept source) {
	switch {
	case held.name == "" || isExport(held.name) == isExport(found.name):
		return held, found
	case isExport(found.name):
		return source{}, held
	}
	return source{}, found
}

func isExport(name string) bool {
	return strings.HasSuffix(strings.TrimSuffix(strings.ToLower(name), ".gz"), ".json")
}

func (p published) load(ctx context.Context, options Options) (*testbed.Dataset, error) {
	l := &loader{Options: options}
	hasCaptures := slices.ContainsFunc(slices.Collect(maps.Values(p)), func(f *scenarioFiles) bool { return len(f.captures) > 0 })
	dataset := &testbed.Dataset{Published: true, Input: l.input(hasCaptures)}
	var drafts []*draft
	for _, name := range slices.Sorted(maps.Keys(p)) {
		drafts = append(drafts, p[name].draft(l, name, dataset.Input))
	}
	return l.load(ctx, dataset, drafts)
}

func (f *scenarioFiles) draft(l *loader, name string, input testbed.Input) *draft {
	d, files, read := &draft{Scenario: testbed.Scenario{Name: name}}, f.tables, readEncodedTable
	if input == testbed.Captures {
		files, read = f.captures, readCaptures
	}
	if len(files) == 0 {
		return d
	}
	for _, location := range slices.Sorted(maps.Keys(files)) {
		d.addSensor(location, read, l.count(files[location]))
	}
	if f.adversary.name != "" {
		d.steps = append(d.steps, d.markAttack(l.count(f.adversary)))
	}
	if f.snort.name != "" {
		log := l.count(f.snort)
		d.steps = append(d.steps, func(ctx context.Context) error {
			// Snort leaves out the year.
			log.Location, log.Year, log.Zone = "snort", time.Unix(0, d.span().Start).In(snortZone).Year(), snortZone.String()
			return d.addAlerts(ctx, log)
		})
	}
	return d
}

// markAttack returns the step that marks the time from the attacker's first
// packet to the last.
func (d *draft) markAttack(file source) step {
	return func(ctx context.Context) error {
		d.Marked = true
		return file.read(ctx, func(r io.Reader) error {
			if isExport(file.name) {
				first, last, err := capture.Span(ctx, file.name, r)
				d.Attacks = []testbed.Interval{{Start: first.UnixNano(), End: last.UnixNano()}}
				return err
			}
			summary, err := capture.Read(ctx, file.name, r, func(*traffic.Message) error { return nil })
			d.Attacks = []testbed.Interval{{Start: summary.First, End: summary.Last}}
			d.notes = append(d.notes, file.about(summary.Notes...)...)
			if errors.Is(err, capture.ErrNoMessages) && summary.Packets > 0 {
				return nil
			}
			return err
		})
	}
}
