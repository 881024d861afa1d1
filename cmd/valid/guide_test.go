package main

import (
	"os"
	"path/filepath"
	"strings"

	"github.com/rogpeppe/go-internal/testscript"
)

// guide PAGE HEADING [VAR] runs the shell blocks under a heading of a page in
// docs, after the script's $WORK/prelude.sh, and keeps the variable that they set.
func guide(ts *testscript.TestScript, _ bool, args []string) {
	text, err := os.ReadFile(filepath.Join("..", "..", "docs", args[0]))
	ts.Check(err)
	_, section, _ := strings.Cut(string(text), "\n## "+args[1]+"\n")
	section, _, _ = strings.Cut(section, "\n## ")
	blocks := strings.Split(section, "```sh\n")[1:]
	if len(blocks) == 0 {
		ts.Fatalf("%s has no commands under %q", args[0], args[1])
	}
	script := `. "$WORK/prelude.sh"` + "\n"
	for _, block := range blocks {
		commands, _, _ := strings.Cut(block, "```")
		script += commands
	}
	if len(args) > 2 {
		script += `printf %s "$` + args[2] + `" > "$WORK/kept"`
	}
	ts.Check(ts.Exec("sh", "-euc", script))
	if len(args) > 2 {
		ts.Setenv(args[2], ts.ReadFile(filepath.Join(ts.Getenv("WORK"), "kept")))
	}
}
