package main

import (
	"fmt"
	"io"
	"os"
	"strings"
	"sync"
	"time"

	"github.com/schollz/progressbar/v3"
	"golang.org/x/term"
)

// progress returns a function that shows how many of a job's bytes are done,
// and one that clears the line. A total of -1 is unknown. Only a terminal gets
// the bar, so a log stays readable.
func progress(label string) (report func(done, total int64), finish func()) {
	if !showsProgress() {
		return func(int64, int64) {}, func() {}
	}
	return progressBar(os.Stderr, label)
}

func showsProgress() bool { return isTerminal(os.Stderr) }

func isTerminal(file *os.File) bool { return term.IsTerminal(int(file.Fd())) }

// progressBar redraws with carriage returns and spaces. It writes no escape
// sequence, so NO_COLOR has nothing to turn off.
func progressBar(terminal io.Writer, label string) (report func(done, total int64), finish func()) {
	bar := progressbar.NewOptions64(-1,
		progressbar.OptionSetWriter(terminal),
		progressbar.OptionSetDescription(label),
		progressbar.OptionShowBytes(true),
		progressbar.OptionShowCount(),
		progressbar.OptionThrottle(100*time.Millisecond),
		progressbar.OptionSetSpinnerChangeInterval(0),
		progressbar.OptionClearOnFinish())
	report = func(done, total int64) {
		if total > 0 && total != bar.GetMax64() {
			bar.ChangeMax64(total)
		}
		_ = bar.Set64(done) // a bar that cannot be drawn is no reason to stop
	}
	return report, func() { _ = bar.Clear() }
}

// busy counts a terminal's seconds during work of unknown length, until done is
// called. Work of under a second shows nothing.
func busy(label string) (done func()) {
	if !showsProgress() {
		return func() {}
	}
	stop := make(chan struct{})
	var drawing sync.WaitGroup
	drawing.Go(func() {
		for started, line := time.Now(), ""; ; fmt.Fprint(os.Stderr, "\r", line) {
			select {
			case <-time.After(time.Second):
				line = fmt.Sprintf("%s (%.0fs)", label, time.Since(started).Seconds())
			case <-stop:
				if line != "" {
					fmt.Fprint(os.Stderr, "\r", strings.Repeat(" ", len(line)), "\r")
				}
				return
			}
		}
	})
	return func() {
		close(stop)
		drawing.Wait()
	}
}
