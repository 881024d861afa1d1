package testnet

import "syscall"

// diesWithParent keeps a killed `testnet up` from leaving its daemons behind.
func diesWithParent() *syscall.SysProcAttr { return &syscall.SysProcAttr{Pdeathsig: syscall.SIGTERM} }
