//go:build unix

package localpg

import (
	"os"
	"syscall"
)

const (
	immediateShutdown = syscall.SIGQUIT
	// nobody stands in for root, whom PostgreSQL refuses.
	nobody = 65534
)

func handOver(dir string) error {
	if os.Geteuid() != 0 {
		return nil
	}
	return os.Chown(dir, nobody, nobody)
}

func unprivileged() *syscall.SysProcAttr {
	if os.Geteuid() != 0 {
		return nil
	}
	return &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: nobody, Gid: nobody}}
}
