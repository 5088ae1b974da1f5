package devtools

import (
	"fmt"
	"os"
	"os/exec"
	"syscall"
)

// givePipes passes them as handles, which a flag names. The browser gets a process group of its own, so that the first
// Ctrl-C, which lets pages finish, does not reach it.
func givePipes(command *exec.Cmd, input, output *os.File) {
	command.SysProcAttr = &syscall.SysProcAttr{
		AdditionalInheritedHandles: []syscall.Handle{syscall.Handle(input.Fd()), syscall.Handle(output.Fd())},
		CreationFlags:              syscall.CREATE_NEW_PROCESS_GROUP,
	}
	command.Args = append(command.Args, fmt.Sprintf("--remote-debugging-io-pipes=%d,%d", input.Fd(), output.Fd()))
}

func kill(command *exec.Cmd) { _ = command.Process.Kill() }
