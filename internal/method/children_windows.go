package method

import (
	"os/exec"
	"strconv"
)

// runWithChildren ends a command's whole tree when it is cancelled.
func runWithChildren(command *exec.Cmd) error {
	command.Cancel = func() error {
		return exec.Command("taskkill", "/T", "/F", "/PID", strconv.Itoa(command.Process.Pid)).Run()
	}
	return command.Run()
}
