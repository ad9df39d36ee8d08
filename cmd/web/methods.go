package main

import (
	"github.com/alecthomas/kong"

	"slices"
	"strconv"
	"strings"

	"credence/internal/method"
	"credence/internal/pipelines"
)

// methodsFlag is the one way in which a command that Credence runs can be named.
type methodsFlag struct {
	Methods methodsFile `placeholder:"FILE" help:"A JSON file that names your own learners and classifiers, with their commands."`
}

type methodsFile string

// AfterApply implements kong's hook: it gives the command's console the methods.
func (path methodsFile) AfterApply(parsed *kong.Context, c console) (err error) {
	c.methods, err = method.Load(string(path), pipelines.BuiltInMethods())
	parsed.Bind(c)
	return err
}

// settingFlags reach the settings that have no flag of their own.
type settingFlags struct {
	Set    []string `placeholder:"NAME=VALUES" sep:"none" help:"Any field of the spec, or METHOD.SETTING of your own method. Several values, with commas, are all tried."`
	Choose bool     `help:"Pick among a setting's values inside the training data."`
}

func (f settingFlags) after(flags []flag) []flag {
	flags = append(slices.Clip(flags), set("--choose", "choose", strconv.FormatBool(f.Choose)))
	for _, assignment := range f.Set {
		name, values, _ := strings.Cut(assignment, "=")
		flags = append(flags, flag{"--set " + name, strings.ToLower(name), []string{values}})
	}
	return flags
}
