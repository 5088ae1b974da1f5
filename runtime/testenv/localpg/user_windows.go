package localpg

import "syscall"

const immediateShutdown = syscall.SIGKILL

func handOver(string) error { return nil }

func unprivileged() *syscall.SysProcAttr { return nil }
