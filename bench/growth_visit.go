//go:build linux && bench

package main

import (
	"bytes"
	"context"
	"math"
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

// visit uses the built program as one user would, and times it.
type visit struct {
	growthInputs
	// The server is nil while none runs.
	*server
	ctx           context.Context //nolint:containedctx // A visit is one call of a tour.
	seed          uint64
	program, data string
	// ended is the CPU time of the commands so far.
	ended   float64
	timings []timing
}

func (v *visit) spent() float64 {
	if v.server == nil {
		return v.ended
	}
	// This is the clock that clock_getcpuclockid(3) gives for a process.
	var now unix.Timespec
	check(unix.ClockGettime(int32(^v.process.Process.Pid<<3|2), &now))
	return v.ended + time.Duration(now.Nano()).Seconds()
}

func (v *visit) time(name string, limit float64, work func()) {
	before := v.spent()
	if err := try(work); err != nil {
		failf("%s: %w", name, err)
	}
	v.timings = append(v.timings, timing{name, v.spent() - before, limit})
}

func (v *visit) command(name string, limit float64, args ...string) {
	v.time(name+", command", limit, func() { v.ended += spentSeconds(onOneThread(exec.CommandContext(v.ctx, v.program, args...))) })
}

func (v *visit) start() {
	flags := []string{"--data", v.data, "--threads", "1"}
	if v.methods != "" {
		flags = append(flags, "--methods", v.methods)
	}
	v.server = serve(v.ctx, v.program, v.seed, flags...)
}

func (v *visit) stop() {
	if v.server != nil {
		v.server.stop()
		v.server = nil
	}
}

func readFile(path string) []byte { return must(os.ReadFile(path)) }

// post sends a body to the API, and returns the stored input that it answers with, if any.
func (v *visit) post(call string, body []byte) string {
	return decode[struct{ Input string }](v.send(http.MethodPost, api+call, "application/octet-stream", body)).Input
}

func (v *visit) postForm(path string, form url.Values) answer {
	return v.send(http.MethodPost, path, "application/x-www-form-urlencoded", []byte(form.Encode()))
}

func (v *visit) postFile(path string, fields url.Values, name string, content []byte) answer {
	var body bytes.Buffer
	form := multipart.NewWriter(&body)
	for field := range fields {
		check(form.WriteField(field, fields.Get(field)))
	}
	must(must(form.CreateFormFile("files", filepath.Base(name))).Write(content))
	check(form.Close())
	return v.send(http.MethodPost, path, form.FormDataContentType(), body.Bytes())
}

// runByAPI and runByForm return a run's id, once its answer has been read.
func (v *visit) runByAPI(spec string) string {
	id := v.await(v.submit(spec).ID, math.MaxInt, calmly).ID
	v.get(api + "experiments/" + id + "/report")
	return id
}

func (v *visit) runByForm(text string) string {
	spec := must(pipelines.Parse(strings.NewReader(text)))
	page := v.postForm("/new/"+spec.Kind().Name, experiment.FormOf(spec)).path
	v.await(path.Base(page), math.MaxInt, calmly)
	v.get(page)
	return path.Base(page)
}
