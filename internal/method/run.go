package method

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"credence/internal/tempdir"
)

const (
	// maxOutput is far above the scores of the largest table.
	maxOutput = 256 << 20
	// lastWords is how much of standard error a failure shows.
	lastWords = 600
	// pipePatience is how long a child may hold the output open after the program has ended.
	pipePatience = 300 * time.Millisecond
)

// inherited is all that a command gets of this process's environment. The later ones are for Windows.
var inherited = []string{"PATH", "HOME", "LANG", "TMPDIR", "SYSTEMROOT", "PATHEXT", "USERPROFILE", "TEMP", "TMP"}

// Call is a method with all that one use of it sets.
type Call struct {
	Method
	// Values take the place of the defaults.
	Values []Setting
	Seed   uint64
}

// file is an argument of a call.
type file struct {
	name  string
	write func(io.Writer) error
}

func (c Call) environment() []string {
	// Python and R take seeds of 31 bits.
	env := []string{fmt.Sprint("CREDENCE_SEED=", c.Seed%(1<<31-1))}
	for _, name := range inherited {
		if value, set := os.LookupEnv(name); set {
			env = append(env, name+"="+value)
		}
	}
	for _, setting := range c.Settings {
		if at := slices.IndexFunc(c.Values, func(v Setting) bool { return v.Name == setting.Name }); at >= 0 {
			setting = c.Values[at]
		}
		env = append(env, "CREDENCE_SETTING_"+strings.ToUpper(setting.Name)+"="+setting.Value)
	}
	return env
}

// run passes what the command prints to read. Any error has its last words.
func (c Call) run(ctx context.Context, read func(io.Reader) error, files ...file) error {
	if c.command == nil {
		return fmt.Errorf("this process was not started with %v", c.Method)
	}
	folder, remove, err := tempdir.New(os.TempDir(), "credence-method-")
	if err != nil {
		return err
	}
	defer remove()
	args := slices.Clone(c.command[1:])
	for _, f := range files {
		if args = append(args, filepath.Join(folder, f.name)); err == nil {
			err = f.save(folder)
		}
	}
	if err != nil {
		return err
	}
	running, stop := context.WithCancel(ctx)
	defer stop()
	printed, said := &output{full: stop}, &tail{}
	command := exec.CommandContext(running, c.command[0], args...)
	command.Dir, command.Env, command.Stdout, command.Stderr, command.WaitDelay = c.folder, c.environment(), printed, said, pipePatience
	switch err = runWithChildren(command); {
	case ctx.Err() != nil:
		// A trial that passes its time limit can tell what its method was doing.
		return errors.Join(ctx.Err(), said.quote(c.Name+" was stopped"))
	case running.Err() != nil:
		return said.quote(fmt.Sprintf("%s printed more than %d MiB", c.Name, maxOutput>>20))
	case err != nil && !errors.Is(err, exec.ErrWaitDelay):
		return said.quote(fmt.Sprintf("%s failed: %v", c.Name, err))
	case !printed.worded:
		return said.quote(c.Name + " printed nothing, not even a header")
	}
	if err := read(&printed.pieces); err != nil {
		return said.quote(err.Error())
	}
	return nil
}

func (f file) save(folder string) error {
	out, err := os.Create(filepath.Join(folder, f.name))
	if err != nil {
		return err
	}
	buffered := bufio.NewWriter(out)
	return errors.Join(f.write(buffered), buffered.Flush(), out.Close())
}

// output keeps what is written in pieces, as one growing slice would take twice the memory.
type output struct {
	pieces net.Buffers
	size   int
	// worded tells that it is not all blank.
	worded bool
	full   func()
}

func (o *output) Write(p []byte) (int, error) {
	if o.size += len(p); o.size > maxOutput {
		o.full()
		return 0, io.ErrShortWrite
	}
	o.pieces, o.worded = append(o.pieces, slices.Clone(p)), o.worded || len(bytes.TrimSpace(p)) > 0
	return len(p), nil
}

// tail keeps the end of what is written.
type tail []byte

func (t *tail) Write(p []byte) (int, error) {
	*t = append(*t, p...)
	if excess := len(*t) - lastWords; excess > 0 {
		// Whole lines are kept where any fit.
		*t = slices.Delete(*t, 0, excess+bytes.IndexByte(bytes.TrimRight((*t)[excess:], "\r\n"), '\n')+1)
	}
	return len(p), nil
}

func (t *tail) quote(cause string) error {
	if words := strings.Join(strings.Fields(strings.ToValidUTF8(string(*t), "")), " "); words != "" {
		cause += ". Its last words: " + words
	}
	return errors.New(cause)
}
