package main

import (
	"bufio"
	"context"
	"io"
	"os"
	"strings"

	"example.org/valid/internal/nodedir"
)

// readText returns up to limit bytes of a file's text.
func readText(path string, limit int64) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	return io.ReadAll(io.LimitReader(nodedir.Text(file), limit))
}

// readLine returns a short answer, or none if ctx ends first.
func readLine(ctx context.Context, input io.Reader) string {
	answer := make(chan string, 1)
	go func() {
		line, _ := bufio.NewReader(nodedir.Text(io.LimitReader(input, 256))).ReadString('\n')
		answer <- strings.TrimSpace(line)
	}()
	select {
	case line := <-answer:
		return line
	case <-ctx.Done():
		return ""
	}
}
