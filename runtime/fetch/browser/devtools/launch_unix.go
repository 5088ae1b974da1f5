//go:build !windows

package devtools

import (
	"os"
	"os/exec"
	"syscall"
)

// givePipes passes them as the descriptors 3 and 4. The browser gets a process group of its own, so that the first
// Ctrl-C, which lets pages finish, does not reach it.
func givePipes(command *exec.Cmd, input, output *os.File) {
	command.ExtraFiles = []*os.File{input, output}
	command.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
}

func kill(command *exec.Cmd) { _ = syscall.Kill(-command.Process.Pid, syscall.SIGKILL) }
