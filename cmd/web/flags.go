package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"slices"
	"strings"

	"github.com/alecthomas/kong"

	"credence/internal/experiment"
	"credence/internal/lists"
	"credence/internal/pipelines/fusing"
	"credence/internal/pipelines/learning"
	"credence/internal/pipelines/triaging"
	"credence/internal/refusal"
	"credence/internal/tempdir"
)

// fieldHelp words the help of flags that stand for fields, as ${KIND_FIELD}.
// They are not kong's own variables, each of which it parses again for every flag.
func fieldHelp(parser *kong.Kong) error {
	vars := map[string]string{}
	for _, kind := range []*experiment.Kind{learning.FromAlerts, fusing.Evaluation, fusing.Baseline, triaging.Triage} {
		defaults := experiment.FormOf(kind.Defaults())
		for _, field := range kind.Fields {
			name, help := kind.Name+"_"+field.Name, field.Help
			if field.Choices != nil {
				vars[name+"_choices"] = strings.Join(field.Choices.Values(), ", ")
				help += " One of " + vars[name+"_choices"] + "."
			}
			if value := defaults.Get(field.Name); value != "" && field.Widget != experiment.Switch {
				help += " Default: " + value + "."
			}
			vars[name] = help
		}
	}
	return kong.Visit(parser.Model, func(node kong.Visitable, next kong.Next) error {
		if value, is := node.(*kong.Value); is {
			value.Help = os.Expand(value.Help, func(name string) string {
				if help, known := vars[name]; known {
					return help
				}
				return "${" + name + "}"
			})
		}
		return next(nil)
	})
}

// flag is a flag's name, the spec field that it sets, and its values if given.
type flag struct {
	name, field string
	values      []string
}

// set returns a flag. An empty value counts as not given.
func set(name, field string, values ...string) flag {
	return flag{name, field, lists.Where(values, func(value string) bool { return value != "" })}
}

// executeFlags runs a kind's defaults with the flags applied. Every trial must
// succeed, and problems are worded as those of the flags.
func (c console) executeFlags(ctx context.Context, kind *experiment.Kind, threads int, flags []flag) (done execution, err error) {
	spec, err := specOf(kind, flags)
	if err == nil {
		done, err = c.execute(ctx, spec, threads)
	}
	return done, errors.Join(namingFlags(err, flags), done.failure)
}

func specOf(kind *experiment.Kind, flags []flag) (experiment.Spec, error) {
	var settings []experiment.Setting
	for _, flag := range flags {
		if len(flag.values) > 0 {
			settings = append(settings, experiment.Setting{Name: flag.field, Texts: flag.values, Typed: true})
		}
	}
	return kind.New(settings)
}

func namingFlags(err error, flags []flag) error {
	return refusal.Rename(err, func(refused *refusal.Error) {
		if at := slices.IndexFunc(flags, func(f flag) bool { return f.field == refused.Field }); at >= 0 {
			refused.Field = cmp.Or(flags[at].name, refused.Field)
		}
	})
}

// standardInput stands for a file's name.
const standardInput = "-"

// openStandardInput returns a reader that ends with the context, even in a read of a quiet pipe, as closing the pipe itself would not.
func openStandardInput(ctx context.Context) io.ReadCloser {
	r, w := io.Pipe()
	context.AfterFunc(ctx, func() { w.CloseWithError(ctx.Err()) })
	go func() {
		_, err := io.Copy(w, os.Stdin)
		w.CloseWithError(err)
	}()
	return r
}

func (e execution) printTable(ctx context.Context, id string, out io.Writer) error {
	table, err := e.report.Export(id)
	if err != nil {
		return fmt.Errorf("this result has no table of %s", id)
	}
	return table.WriteCSV(ctx, out)
}

func (e execution) saveTable(ctx context.Context, id, path string) error {
	return e.save(path, func(w io.Writer) error { return e.printTable(ctx, id, w) })
}

// copyDetail writes the file that a run of one trial made.
func (e execution) copyDetail(ctx context.Context, w io.Writer) error {
	file, err := e.Detail(ctx, 1)
	if err == nil {
		_, err = io.Copy(w, file)
	}
	return err
}

// spareInputs refuses to write to a file that the spec reads, or that is standard input.
func spareInputs(spec experiment.Spec, path string) error {
	output, _ := os.Stat(path)
	if output == nil || !output.Mode().IsRegular() {
		return nil
	}
	input, err := os.Stdin.Stat()
	reads := err == nil && os.SameFile(input, output)
	for _, in := range experiment.Inputs(spec) {
		input, err := os.Stat(in.Path)
		reads = reads || err == nil && os.SameFile(input, output)
	}
	if reads {
		return fmt.Errorf("%s is an input, and is left as it is; name another file for the output", path)
	}
	return nil
}

// save writes a file, if a path is given. A failure to produce the content
// leaves an existing file as it is.
func (e execution) save(path string, write func(io.Writer) error) error {
	if err := spareInputs(e.spec, path); err != nil || path == "" {
		return err
	}
	folder, remove, err := tempdir.New(os.TempDir(), "credence-save-")
	if err != nil {
		return err
	}
	defer remove()
	content, err := os.CreateTemp(folder, "")
	if err != nil {
		return err
	}
	defer content.Close()
	if err := write(content); err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	// A copy, as the path may be a pipe or a link, which a rename would replace.
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o666)
	if err != nil {
		return err
	}
	_, err = io.Copy(file, io.NewSectionReader(content, 0, math.MaxInt64))
	return errors.Join(err, file.Close())
}
