package scenario

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"os/exec"
	"runtime"
	"strings"

	"github.com/vishvananda/netns"
)

// A namespace is a Linux network namespace. It has no name, so the kernel
// removes it, with its links and rules, however this process and its daemons end.
type namespace struct{ handle netns.NsHandle }

func newNamespace(ctx context.Context) (*namespace, error) {
	if runtime.GOOS != "linux" || os.Geteuid() != 0 {
		return nil, fmt.Errorf("%w: network namespaces need Linux and root", ErrCannotRun)
	}
	for _, tool := range []string{"ip", "nft"} {
		if _, err := exec.LookPath(tool); err != nil {
			return nil, fmt.Errorf("%w: there is no %s: install iproute2 and nftables", ErrCannotRun, tool)
		}
	}
	ns := new(namespace)
	err := onBorrowedThread(func() (err error) {
		ns.handle, err = netns.New()
		return err
	})
	if err != nil {
		return nil, fmt.Errorf("%w: making a network namespace: %w", ErrCannotRun, err)
	}
	if err := ns.ip(ctx, "link set lo up"); err != nil {
		return nil, errors.Join(err, ns.handle.Close())
	}
	return ns, nil
}

// onBorrowedThread runs do on a thread that it may move to another namespace.
// The thread is moved back rather than ended, since a daemon stops when the
// thread that started it does.
func onBorrowedThread(do func() error) error {
	done := make(chan error)
	go func() {
		runtime.LockOSThread()
		home, err := netns.Get()
		if err == nil {
			err = do()
			err = errors.Join(err, returnThread(home), home.Close())
		}
		done <- err
	}()
	return <-done
}

// returnThread leaves a thread that it cannot move locked, so that nothing else runs on it.
func returnThread(home netns.NsHandle) error {
	err := netns.Set(home)
	if err == nil {
		runtime.UnlockOSThread()
	}
	return err
}

// inside runs do so that the sockets and processes which it makes, on its own
// goroutine, are in the namespace.
func (ns *namespace) inside(do func() error) error {
	return onBorrowedThread(func() error {
		if err := netns.Set(ns.handle); err != nil {
			return err
		}
		return do()
	})
}

// path names the namespace to iproute2.
func (ns *namespace) path() string { return fmt.Sprintf("/proc/%d/fd/%d", os.Getpid(), ns.handle) }

// ip runs iproute2's commands.
func (ns *namespace) ip(ctx context.Context, commands ...string) error {
	return ns.feed(ctx, strings.Join(commands, "\n"), "ip", "-batch", "-")
}

// filter replaces the namespace's nftables rules.
func (ns *namespace) filter(ctx context.Context, rules string) error {
	return ns.feed(ctx, "flush ruleset\n"+rules, "nft", "-f", "-")
}

func (ns *namespace) feed(ctx context.Context, script, tool string, args ...string) error {
	return ns.inside(func() error {
		cmd := exec.CommandContext(ctx, tool, args...)
		cmd.Stdin = strings.NewReader(script + "\n")
		if said, err := cmd.CombinedOutput(); err != nil {
			return fmt.Errorf("%w: %s: %w: %s", ErrCannotRun, tool, err, said)
		}
		return nil
	})
}

func (ns *namespace) forward() error {
	return ns.inside(func() error {
		if err := os.WriteFile("/proc/sys/net/ipv4/ip_forward", []byte("1"), 0o644); err != nil {
			return fmt.Errorf("%w: %w", ErrCannotRun, err)
		}
		return nil
	})
}

// dial takes an IP address, which Go dials on the calling goroutine.
func (ns *namespace) dial(ctx context.Context, network, addr string) (conn net.Conn, err error) {
	err = ns.inside(func() error {
		conn, err = new(net.Dialer).DialContext(ctx, network, addr)
		return err
	})
	return conn, err
}

// transport reaches the namespace's own loopback, which no fault touches.
func (ns *namespace) transport() *http.Transport {
	return &http.Transport{DialContext: ns.dial, MaxIdleConnsPerHost: auditsAtOnce}
}
