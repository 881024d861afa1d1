package main

import (
	"bufio"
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

func readLine() string {
	line, _ := bufio.NewReader(nodedir.Text(io.LimitReader(os.Stdin, 256))).ReadString('\n')
	return strings.TrimSpace(line)
}
