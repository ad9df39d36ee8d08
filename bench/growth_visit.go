//go:build linux && bench

package main

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"mime/multipart"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"credence/internal/experiment"
	"credence/internal/pipelines"
)

// visit uses the built program as one user would, and times it. After its first
// error, it does nothing more.
type visit struct {
	growthInputs
	sweeper
	ctx           context.Context //nolint:containedctx // A visit is one call of a tour.
	program, data string
	server        *exec.Cmd
	// ended is the CPU time of the commands so far.
	ended   float64
	timings []timing
	err     error
}

// answer is a response, after any redirection.
type answer struct {
	body []byte
	path string
}

func (v *visit) check(err error) bool {
	if v.err == nil {
		v.err = err
	}
	return v.err == nil
}

func (v *visit) spent() float64 {
	if v.server == nil {
		return v.ended
	}
	// This is the clock that clock_getcpuclockid(3) gives for a process.
	var now unix.Timespec
	v.check(unix.ClockGettime(int32(^v.server.Process.Pid<<3|2), &now))
	return v.ended + time.Duration(now.Nano()).Seconds()
}

func (v *visit) time(name string, limit float64, work func()) {
	if v.err != nil {
		return
	}
	before := v.spent()
	work()
	v.timings = append(v.timings, timing{name, v.spent() - before, limit})
	if v.err != nil {
		v.err = fmt.Errorf("%s: %w", name, v.err)
	}
}

func (v *visit) command(name string, limit float64, args ...string) {
	v.time(name+", command", limit, func() {
		var messages bytes.Buffer
		command := exec.CommandContext(v.ctx, v.program, args...)
		command.Stderr, command.Env = &messages, append(os.Environ(), "GOMAXPROCS=1")
		if err := command.Run(); err != nil {
			v.check(fmt.Errorf("%w\n%s", err, &messages))
			return
		}
		v.ended += spentSeconds(command.ProcessState)
	})
}

func (v *visit) start() {
	if v.err == nil {
		var err error
		v.sweeper, v.server, err = serve(v.ctx, v.program, v.seed, "--data", v.data, "--threads", "1")
		v.check(err)
	}
}

func (v *visit) stop() {
	if v.server != nil {
		_, _ = v.server.Process.Kill(), v.server.Wait()
		v.server = nil
	}
}

func (v *visit) send(method, path, contentType string, body []byte) answer {
	request, err := http.NewRequestWithContext(v.ctx, method, "http://"+v.host+path, bytes.NewReader(body))
	if !v.check(err) {
		return answer{}
	}
	request.Header = v.header.Clone()
	request.Header.Set("Content-Type", contentType)
	response, err := http.DefaultClient.Do(request)
	if !v.check(err) {
		return answer{}
	}
	defer response.Body.Close()
	content, err := io.ReadAll(response.Body)
	// A page's form is refused with status 200, and the message aimed at the form.
	if v.check(err) && (response.StatusCode >= http.StatusBadRequest || response.Header.Get("HX-Retarget") != "") {
		v.err = fmt.Errorf("%s %s: %s: %.500s", method, path, response.Status, content)
	}
	return answer{content, response.Request.URL.Path}
}

func (v *visit) get(path string) answer { return v.send(http.MethodGet, path, "", nil) }

func (v *visit) read(file string) []byte {
	content, err := os.ReadFile(file)
	v.check(err)
	return content
}

// post sends a body to the API, and returns the stored input that it answers with, if any.
func (v *visit) post(call string, body []byte) string {
	var stored struct{ Input string }
	v.check(json.Unmarshal(v.send(http.MethodPost, api+call, "application/octet-stream", body).body, &stored))
	return stored.Input
}

func (v *visit) postForm(path string, form url.Values) answer {
	return v.send(http.MethodPost, path, "application/x-www-form-urlencoded", []byte(form.Encode()))
}

func (v *visit) postFile(path string, fields url.Values, name string, content []byte) answer {
	var body bytes.Buffer
	form := multipart.NewWriter(&body)
	for field := range fields {
		v.check(form.WriteField(field, fields.Get(field)))
	}
	if part, err := form.CreateFormFile("files", filepath.Base(name)); v.check(err) {
		_, err = part.Write(content)
		v.check(err)
	}
	v.check(form.Close())
	return v.send(http.MethodPost, path, form.FormDataContentType(), body.Bytes())
}

// runByAPI and runByForm return a run's id, once its answer has been read.
func (v *visit) runByAPI(spec string) string {
	var run sweepState
	v.check(json.Unmarshal(v.send(http.MethodPost, api+"experiments", "application/json", []byte(spec)).body, &run))
	v.finish(run.ID)
	v.get(api + "experiments/" + run.ID + "/report")
	return run.ID
}

func (v *visit) runByForm(text string) string {
	spec, err := pipelines.Parse(strings.NewReader(text))
	if !v.check(err) {
		return ""
	}
	page := v.postForm("/new/"+spec.Kind().Name, experiment.FormOf(spec)).path
	v.finish(path.Base(page))
	v.get(page)
	return path.Base(page)
}

func (v *visit) finish(id string) {
	for v.err == nil {
		if run, err := v.call(v.ctx, http.MethodGet, "/"+id, ""); v.check(err) && run.Status == "done" {
			return
		}
		time.Sleep(50 * time.Millisecond)
	}
}
