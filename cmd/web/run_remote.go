package main

import (
	"bytes"
	"cmp"
	"context"
	"encoding/csv"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/schollz/progressbar/v3"

	"credence/internal/experiment"
	"credence/internal/library"
	"credence/internal/lists"
	"credence/internal/pipelines"
	"credence/internal/record"
)

// outageLimit lets a run be followed through a restart of its server.
const outageLimit = time.Minute

// remoteRun is what the API says of a run.
type remoteRun struct {
	ID, URL, Name       string
	Status              record.Status
	Done, Failed, Total int
	Simulated           bool
	Notes               []string
}

func (r remoteRun) route() string { return "experiments/" + url.PathEscape(r.ID) }

// remote is a command's run on a server.
type remote struct {
	client
	console
}

func (c runCommand) runOnServer(ctx context.Context, console console, spec io.Reader) error {
	client, err := newClient(c.Server)
	if err != nil {
		return err
	}
	r := remote{client, console}
	run, err := r.submit(ctx, spec, c.Seed)
	if err != nil {
		return fmt.Errorf("%s: %w", c.Spec, err)
	}
	if r.say("The run is at " + run.URL); run.Simulated {
		r.say("The data is simulated.")
	}
	r.say(run.Notes...)
	if run, err = r.await(ctx, run); ctx.Err() != nil && !run.Status.Final() {
		return r.cancel(ctx, run)
	} else if err != nil {
		return fmt.Errorf("lost sight of the run at %s, which was not cancelled: %w", run.URL, err)
	}
	return r.print(ctx, run)
}

// submit leaves every value but the files for the server to check, as it may know methods that this machine lacks.
func (r remote) submit(ctx context.Context, file io.Reader, seeds string) (run remoteRun, _ error) {
	settings, err := experiment.ReadSettings(file)
	if err != nil {
		return run, err
	}
	fields := url.Values{}
	for _, setting := range settings {
		fields[setting.Name] = append([]string{}, setting.Texts...) // null would stand for the default
	}
	if seeds != "" {
		fields["seed"] = lists.Map(strings.Split(seeds, ","), strings.TrimSpace)
	}
	if kind, known := pipelines.Find(fields.Get("kind")); known {
		files := lists.Where(settings, func(s experiment.Setting) bool { return kind.Field(s.Name).TakesFiles() })
		uploaded, err := r.uploadFiles(ctx, kind, files)
		if err != nil {
			return run, err
		}
		for _, setting := range files {
			fields[setting.Name] = uploaded[setting.Name]
		}
	}
	document, err := json.Marshal(fields)
	if err != nil {
		return run, err
	}
	return call[remoteRun](ctx, r.client, http.MethodPost, "experiments", bytes.NewReader(document))
}

// uploadFiles returns the settings with an upload in the place of each path.
func (r remote) uploadFiles(ctx context.Context, kind *experiment.Kind, files []experiment.Setting) (url.Values, error) {
	spec, err := kind.New(files)
	if err == nil {
		err = experiment.OpenFolders(spec)
	}
	if err != nil {
		return nil, err
	}
	err = experiment.EachInput(spec, func(field experiment.Field, in *experiment.Input) error {
		if in.Path == "" || strings.HasPrefix(in.Path, record.LatestOf("")) {
			return nil
		}
		write, err := library.ContentAt(ctx, field, in.Path)
		if err != nil {
			return err
		}
		bar := r.progress(-1, "Uploading "+in.Name, progressbar.OptionShowBytes(true))
		stored, err := r.upload(ctx, in.Name, func(w io.Writer) error { return write(io.MultiWriter(w, bar)) })
		_ = bar.Finish()
		return cmp.Or(err, in.UnmarshalText([]byte(stored)))
	})
	return experiment.FormOf(spec), err
}

// await returns the run once it has ended, or else as it was last seen.
func (r remote) await(ctx context.Context, run remoteRun) (remoteRun, error) {
	bar := r.progress(int64(run.Total), run.Name, progressbar.OptionSetRenderBlankState(true))
	defer func() { _ = bar.Finish() }()
	for pause, heard := 20*time.Millisecond, time.Now(); !run.Status.Final(); pause = min(2*pause, 500*time.Millisecond) {
		select {
		case <-ctx.Done():
			return run, ctx.Err()
		case <-time.After(pause):
		}
		if now, err := call[remoteRun](ctx, r.client, http.MethodGet, run.route(), nil); err == nil {
			run, heard = now, time.Now()
		} else if !errors.Is(err, errUnreachable) || time.Since(heard) > outageLimit {
			return run, err
		}
		_ = bar.Set(run.Done)
	}
	return run, nil
}

// cancel follows an interrupt, which has ended ctx.
func (r remote) cancel(ctx context.Context, run remoteRun) error {
	ctx, stop := context.WithTimeout(context.WithoutCancel(ctx), 10*time.Second)
	defer stop()
	if _, err := call[remoteRun](ctx, r.client, http.MethodPost, run.route()+"/cancel", nil); err != nil {
		return fmt.Errorf("the run at %s could not be cancelled: %w", run.URL, err)
	}
	return errCancelled(run)
}

func errCancelled(run remoteRun) error {
	return fmt.Errorf("the run was cancelled; its results so far are at %s", run.URL)
}

// print tells what a local run tells: the answer, the trials table, and the first failure.
func (r remote) print(ctx context.Context, run remoteRun) error {
	type summary struct {
		Answer  string
		Support []string
	}
	page, reportErr := call[summary](ctx, r.client, http.MethodGet, run.route()+"/report", nil)
	if page.Answer != "" {
		r.say(page.Answer)
		r.say(page.Support...)
	}
	table, err := r.open(ctx, http.MethodGet, run.route()+"/trials.csv", nil)
	if err != nil {
		return err
	}
	defer table.Close()
	var failure error
	if run.Status == record.Cancelled {
		failure = errCancelled(run)
	}
	rows := csv.NewReader(io.TeeReader(table, r.out))
	for header := true; ; header = false {
		row, err := rows.Read()
		switch {
		case errors.Is(err, io.EOF):
			return errors.Join(reportErr, failure)
		case err != nil:
			return fmt.Errorf("the trials table of %s was cut short: %w", run.URL, err)
		case !header && failure == nil && row[len(row)-1] != "":
			failure = errFailed(run.Failed, run.Total, row[0], row[len(row)-1])
		}
	}
}
