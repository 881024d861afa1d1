//go:build !unix

package runner

import (
	"os/exec"
	"time"
)

// A group is never made here, so only the command itself is stopped.
type group struct{}

func newGroup(*exec.Cmd, time.Duration) *group { return nil }

func (*group) interrupt()       {}
func (*group) release()         {}
func (*group) killAt(time.Time) {}
