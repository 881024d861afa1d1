package testnet

import (
	"fmt"
	"io"
)

// A narrator tells a reader what is being played.
type narrator struct {
	out   io.Writer
	steps int
}

func (n *narrator) heading(format string, args ...any) {
	_, _ = fmt.Fprintf(n.out, format+"\n", args...)
}

func (n *narrator) step(text string) {
	n.steps++
	n.heading("%d. %s", n.steps, text)
}

func (n *narrator) say(format string, args ...any) { n.heading("   "+format, args...) }
