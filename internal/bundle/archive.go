package bundle

import (
	"archive/zip"
	"bufio"
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"

	"credence/internal/db"
	"credence/internal/experiment"
	"credence/internal/hashzip"
	"credence/internal/library"
	"credence/internal/pipelines"
	"credence/internal/refusal"
	"credence/internal/tabular"
)

// archive is a bundle that is being read. Its faults are refusals.
type archive struct {
	header
	files fs.FS
}

func damaged(name string, cause error) error {
	if errors.Is(cause, fs.ErrNotExist) {
		return refusal.Errorf("the bundle is damaged: %s is missing", name)
	}
	return refusal.Errorf("the bundle is damaged: %s: %.300v", name, cause)
}

func isHeader(f *zip.File) bool { return path.Base(f.Name) == headerName }

// Peek returns the name of the run in a zip, and whether that is meant as a bundle. It reads only the header.
func Peek(file io.ReaderAt, size int64) (name string, isBundle bool, _ error) {
	if zipped, err := zip.NewReader(file, size); err != nil || !slices.ContainsFunc(zipped.File, isHeader) {
		return "", false, nil //nolint:nilerr // Then it is no bundle.
	}
	a, err := openArchive(file, size)
	if err != nil {
		return "", true, err
	}
	return a.Name, true, nil
}

func openArchive(file io.ReaderAt, size int64) (*archive, error) {
	zipped, err := zip.NewReader(file, size)
	if err != nil {
		return nil, refusal.Errorf("this is not a whole zip file; download the bundle again")
	}
	if err := checkEntries(zipped.File); err != nil {
		return nil, err
	}
	// A bundle that was unpacked and packed again lies in a folder.
	at := slices.IndexFunc(zipped.File, isHeader)
	if at < 0 {
		return nil, refusal.Errorf("this zip is not a run's bundle: it has no %s", headerName)
	}
	a := &archive{}
	if a.files, err = fs.Sub(zipped, path.Dir(zipped.File[at].Name)); err != nil {
		return nil, damaged(headerName, err)
	}
	return a, a.readHeader()
}

// checkEntries trusts the stated sizes, as archive/zip fails any read beyond them.
func checkEntries(files []*zip.File) error {
	if len(files) > maxFiles {
		return refusal.Errorf("a bundle may hold at most %d files", maxFiles)
	}
	room := uint64(MaxBytes)
	for _, f := range files {
		f.Name = strings.ReplaceAll(f.Name, `\`, "/")
		if strings.HasPrefix(f.Name, "/") || slices.Contains(strings.Split(f.Name, "/"), "..") {
			return refusal.Errorf("the zip holds %.200q, a path that leads out of it", f.Name)
		}
		limit := uint64(library.MaxInputBytes)
		switch path.Base(f.Name) {
		case headerName:
			limit = maxHeaderBytes
		case trialsName:
			limit = maxResultsBytes
		}
		if f.UncompressedSize64 > limit {
			return refusal.Errorf("%.200s is past its limit of %d MiB", f.Name, limit>>20)
		}
		if f.UncompressedSize64 > room {
			return ErrTooLarge
		}
		room -= f.UncompressedSize64
	}
	return nil
}

func (a *archive) readHeader() error {
	text, err := fs.ReadFile(a.files, headerName)
	if err != nil {
		return damaged(headerName, err)
	}
	// A newer format may not decode, and its number still does.
	err = json.Unmarshal(text, &a.header)
	last := len(a.Columns) - 1
	switch {
	case a.Format > Format:
		return refusal.Errorf("a newer Credence wrote this bundle (format %d; this one reads up to %d): upgrade Credence", a.Format, Format)
	case err != nil:
	case a.Format < 1:
		err = errors.New("it states no format")
	case a.Trials < 1 || a.Trials > experiment.MaxTrials:
		return refusal.Errorf("the bundle states %d trials; a run has 1 to %d", a.Trials, experiment.MaxTrials)
	case last < 1 || last >= db.ResultSlots || a.Columns[0].Name != experiment.TrialColumn || a.Columns[last].Name != experiment.ErrorColumn:
		err = errors.New("its columns are not those of a run")
	case a.Name == "" || len(a.Name) > experiment.MaxSpecBytes:
		err = errors.New("the run's name is missing or too long")
	case a.Started.IsZero() || a.Finished.IsZero():
		err = errors.New("it does not say when the run started and finished")
	}
	if err != nil {
		return damaged(headerName, err)
	}
	slices.Sort(a.Inputs)
	a.Inputs = slices.Compact(a.Inputs)
	return nil
}

// spec returns the run's spec, which may read nothing but the bundle's own files.
func (a *archive) spec() (experiment.Spec, error) {
	var compact bytes.Buffer
	if err := json.Compact(&compact, a.Spec); err != nil {
		return nil, damaged(headerName, errors.New("it has no spec"))
	}
	spec, err := pipelines.Parse(&compact)
	if err != nil {
		return nil, refusal.Errorf("this Credence cannot read the bundle's spec, which version %.40s wrote: %v", a.ProductVersion, err)
	}
	if kind := spec.Kind(); a.KindVersion > kind.Version {
		return nil, refusal.Errorf("a newer Credence made this run (%s version %d; this one has %d): upgrade Credence", kind.Name, a.KindVersion, kind.Version)
	}
	for _, input := range experiment.Inputs(spec) {
		if input.Path != "" || !slices.Contains(a.Inputs, input.SHA256) {
			return nil, refusal.Errorf("the spec reads %.200q, which is not in the bundle", input.Name)
		}
	}
	return spec, nil
}

// verify checks every file against its hash.
func (a *archive) verify(ctx context.Context) error {
	hashes := map[string]string{trialsName: a.TrialsSHA256}
	if a.Format > 1 {
		hashes[detailsName] = a.DetailsSHA256
	}
	for _, hash := range a.Inputs {
		hashes[inputsFolder+hash] = hash
	}
	for _, name := range slices.Sorted(maps.Keys(hashes)) {
		if err := hashzip.Extract(ctx, io.Discard, a.files, name, hashes[name]); err != nil {
			return cmp.Or(ctx.Err(), damaged(name, err))
		}
	}
	return nil
}

// eachTrial visits each trial, checked, and ends at the first fault.
func (a *archive) eachTrial(visit func(trial) error) error {
	file, err := a.files.Open(trialsName)
	if err != nil {
		return damaged(trialsName, err)
	}
	defer file.Close()
	lines := bufio.NewScanner(file)
	lines.Buffer(nil, maxTrialBytes)
	count := 0
	for lines.Scan() {
		count++
		line, err := a.parseTrial(count, lines.Bytes())
		if err != nil {
			return damaged(fmt.Sprint(trialsName, ", line ", count), err)
		}
		if err := visit(line); err != nil {
			return err
		}
	}
	switch err := lines.Err(); {
	case errors.Is(err, bufio.ErrTooLong):
		return refusal.Errorf("trial %d is past the limit of %d MiB", count+1, maxTrialBytes>>20)
	case err != nil:
		return damaged(trialsName, err)
	case count < a.Trials:
		return refusal.Errorf("the bundle is damaged: it holds %d of its %d trials", count, a.Trials)
	}
	return nil
}

func (a *archive) parseTrial(number int, text []byte) (line trial, err error) {
	if err := json.Unmarshal(text, &line); err != nil {
		return line, err
	}
	misfit := func(row []tabular.Cell) bool { return len(row) != len(a.Columns) || row[0] != tabular.Number(number) }
	switch {
	case line.Number != number || number > a.Trials:
		err = errors.New("the trial's number is out of place")
	case len(line.Task) == 0 || len(line.Task) > maxTaskBytes:
		err = errors.New("the task is missing or too long")
	case !slices.Contains([]db.TrialState{db.TrialPending, db.TrialDone, db.TrialFailed}, line.State):
		err = errors.New("the state is not pending, done or failed")
	case slices.ContainsFunc(line.Rows, misfit):
		err = errors.New("a row does not fit the trial and the columns")
	}
	return line, err
}
