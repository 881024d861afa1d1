//go:build !linux

package testnet

import "syscall"

func diesWithParent() *syscall.SysProcAttr { return nil }
