package main

import (
	"context"
	"errors"
	"fmt"
	"html"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"time"

	"github.com/spf13/cobra"

	"example.org/valid/internal/api"
	"example.org/valid/internal/nodedir"
	"example.org/valid/internal/web"
)

func (c *cli) uiCommand() *cobra.Command {
	var printOnly bool
	cmd := c.command(cobra.Command{
		Use:   "ui",
		Short: "Open this node's pages in a browser, as its owner",
		Long: `Open the pages on which you publish a request, find and join one, seal a verdict
and see what is due.

The link that it prints works once, within two minutes, and whoever follows it
can sign as this node. Paste it into a browser: other users of the machine can
read a command's arguments.`,
		Example: "  valid ui\n  valid ui --no-browser",
	}, c.withNode(func(ctx context.Context, client *api.Client, _ []string) error {
		if _, err := client.Identity(ctx); err != nil {
			return err
		}
		link := web.Entrance(client.URL, client.Token, time.Now())
		if printOnly {
			c.note("Paste this link into a browser. It works once, within two minutes.")
		} else if err := openPrivately(c.dir(), link); err != nil {
			c.note("No browser could be opened (%v). Paste this link into one, within two minutes.", err)
		} else {
			c.note("Opening a browser. If none opens, paste this link into one, within two minutes.")
		}
		return c.result(map[string]string{"url": link}, func(p *page) { p.line("%s", link) })
	}))
	cmd.Flags().BoolVar(&printOnly, "no-browser", false, "only print the link")
	return cmd
}

// openPrivately hands the browser a file that leads to the link, since every
// user can read a process's arguments, and only the owner the node's directory.
func openPrivately(dir nodedir.Dir, link string) error {
	path, err := filepath.Abs(filepath.Join(string(dir), "ui.html"))
	if err != nil {
		return err
	}
	err = nodedir.WriteFile(path, func(w io.Writer) error {
		_, err := fmt.Fprintf(w, `<!doctype html><title>valid</title><meta http-equiv="refresh" content="0; url=%s"><a href="%[1]s">Open valid</a>`, html.EscapeString(link))
		return err
	})
	if err != nil {
		return err
	}
	return openFile(path)
}

// openFile does not wait, since an opener may last as long as the browser does.
func openFile(path string) error {
	switch {
	case runtime.GOOS == "darwin":
		return exec.Command("open", path).Start()
	case runtime.GOOS == "windows":
		return exec.Command("rundll32", "url.dll,FileProtocolHandler", path).Start()
	case os.Getenv("DISPLAY") == "" && os.Getenv("WAYLAND_DISPLAY") == "":
		// xdg-open would spend the link in a text browser that nobody sees.
		return errors.New("there is no display")
	}
	return exec.Command("xdg-open", path).Start()
}
