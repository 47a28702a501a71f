//go:build integration

package integration

import "syscall"

// dieWithParent covers a timeout and Ctrl-C, after which no cleanup runs.
func dieWithParent(attributes *syscall.SysProcAttr) { attributes.Pdeathsig = syscall.SIGKILL }
