//go:build unix

package method

import (
	"os/exec"
	"syscall"
)

// runWithChildren runs a command in a group of its own, and ends all of that with it.
func runWithChildren(command *exec.Cmd) error {
	command.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	command.Cancel = func() error { return syscall.Kill(-command.Process.Pid, syscall.SIGKILL) }
	if err := command.Start(); err != nil {
		return err
	}
	defer func() { _ = command.Cancel() }()
	return command.Wait()
}
