//go:build integration && !linux

package integration

import "syscall"

// dieWithParent lets the package be linted on systems that cannot run it.
func dieWithParent(*syscall.SysProcAttr) {}
