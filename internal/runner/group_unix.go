//go:build unix

package runner

import (
	"math"
	"os/exec"
	"strconv"
	"syscall"
	"time"
)

const groupPolling = 20 * time.Millisecond

// keeperScript stops its group when its input ends, which is when we have died.
// A hang-up or a kill of our own group would not reach this one.
const keeperScript = `trap '' HUP INT TTIN TTOU; read -r _; kill -INT 0; sleep "$1"; kill -KILL 0`

// A group is a process group for a command and all that it starts.
type group struct{ keeper *exec.Cmd }

// newGroup puts cmd in a group of its own. It returns nil, and leaves cmd in
// ours, where there is no shell to be the keeper.
func newGroup(cmd *exec.Cmd, grace time.Duration) *group {
	keeper := exec.Command("/bin/sh", "-c", keeperScript, "valid-keeper", strconv.Itoa(int(math.Ceil(grace.Seconds()))))
	keeper.Dir, keeper.SysProcAttr = "/", &syscall.SysProcAttr{Setpgid: true}
	// The keeper's Cmd holds our end of the pipe open until Wait.
	if _, err := keeper.StdinPipe(); err != nil || keeper.Start() != nil {
		return nil
	}
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Pgid: keeper.Process.Pid}
	return &group{keeper}
}

func (g *group) signal(s syscall.Signal) error { return syscall.Kill(-g.keeper.Process.Pid, s) }

func (g *group) interrupt() { _ = g.signal(syscall.SIGINT) } // it may be empty

// release ends the keeper, and leaves the rest of the group as it is.
func (g *group) release() {
	_ = g.keeper.Process.Kill()
	_ = g.keeper.Wait()
}

// killAt returns once a released group is empty, or kills what is left at the deadline.
func (g *group) killAt(deadline time.Time) {
	for g.signal(0) == nil {
		if !time.Now().Before(deadline) {
			_ = g.signal(syscall.SIGKILL)
			return
		}
		time.Sleep(groupPolling)
	}
}
