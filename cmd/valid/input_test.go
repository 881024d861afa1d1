package main

import (
	"context"
	"io"
	"testing"
)

func TestAnInterruptEndsTheWaitForAnAnswer(t *testing.T) {
	silent, _ := io.Pipe()
	defer func() { _ = silent.Close() }()
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if line := readLine(ctx, silent); line != "" {
		t.Errorf("got %q", line)
	}
}
