package main

import (
	"bufio"
	"bytes"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime/debug"
	"syscall"
	"testing"
	"time"
)

func check(b *testing.B, err error) {
	b.Helper()
	if err != nil {
		b.Fatal(err)
	}
}

// generate writes a file that lasts as long as the benchmark.
func generate(b *testing.B, name string, write func(io.Writer)) string {
	path := filepath.Join(b.TempDir(), name)
	file, err := os.Create(path)
	check(b, err)
	buffered := bufio.NewWriterSize(file, 1<<20)
	write(buffered)
	check(b, buffered.Flush())
	check(b, file.Sync()) // or writing it back would compete with the benchmark
	check(b, file.Close())
	return path
}

// A cost is what a process took from start to exit.
type cost struct {
	wall, cpu time.Duration
	// servers is the CPU time of this process meanwhile, which runs any daemons.
	servers time.Duration
	peakMiB float64
}

// execute runs a program, which must succeed. TestMain has put valid on the PATH.
func execute(b *testing.B, args ...string) (stdout []byte, _ cost) {
	b.Helper()
	// A child's peak starts from its parent's, so that is brought down first.
	debug.FreeOSMemory()
	check(b, os.WriteFile("/proc/self/clear_refs", []byte("5"), 0))
	cmd := exec.CommandContext(b.Context(), args[0], args[1:]...)
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	started, before := time.Now(), ownCPU(b)
	stdout, err := cmd.Output()
	if err != nil {
		b.Fatalf("%v: %v\n%.2000s", args, err, &stderr)
	}
	state := cmd.ProcessState
	return stdout, cost{time.Since(started), state.UserTime() + state.SystemTime(), ownCPU(b) - before, float64(state.SysUsage().(*syscall.Rusage).Maxrss) / 1024}
}

// best keeps the least times, which other work disturbs least, and the most memory.
func (c *cost) best(other cost) {
	if c.wall == 0 {
		*c = other
	}
	*c = cost{min(c.wall, other.wall), min(c.cpu, other.cpu), min(c.servers, other.servers), max(c.peakMiB, other.peakMiB)}
}

func (c *cost) report(b *testing.B) {
	b.ReportMetric(float64(c.wall), "ns/op")
	b.ReportMetric(c.cpu.Seconds()*1000, "command-CPU-ms")
	b.ReportMetric(c.servers.Seconds()*1000, "servers-CPU-ms")
}

func ownCPU(b *testing.B) time.Duration {
	var usage syscall.Rusage
	check(b, syscall.Getrusage(syscall.RUSAGE_SELF, &usage))
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

// sideBySide times a command in turns with a yardstick.
func sideBySide(b *testing.B, yardstickName string, yardstick, command []string) {
	var theirs, ours cost
	for b.Loop() {
		_, took := execute(b, yardstick...)
		theirs.best(took)
		_, took = execute(b, command...)
		ours.best(took)
	}
	b.ReportMetric(float64(ours.wall), "ns/op")
	b.ReportMetric(float64(ours.wall)/float64(theirs.wall), "x-"+yardstickName)
	b.ReportMetric(float64(ours.cpu)/float64(theirs.cpu), "x-its-CPU")
	b.ReportMetric(float64(ours.cpu)/float64(ours.wall), "cores")
	b.ReportMetric(ours.peakMiB, "peak-MiB")
}

// timeCommand times valid with these arguments, and checks that it prints want.
func timeCommand(b *testing.B, name, want string, args ...string) {
	b.Run(name, func(b *testing.B) {
		var ours cost
		for b.Loop() {
			stdout, took := execute(b, append([]string{"valid"}, args...)...)
			if !bytes.Contains(stdout, []byte(want)) {
				b.Fatalf("%v printed no %q in:\n%.2000s", args, want, stdout)
			}
			ours.best(took)
		}
		ours.report(b)
	})
}
