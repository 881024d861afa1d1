package main

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"example.org/valid/chain"
	"example.org/valid/harmony"
	"example.org/valid/internal/api"
	"example.org/valid/internal/fault"
	"example.org/valid/internal/node"
	"example.org/valid/internal/nodedir"
	"example.org/valid/internal/runner"
)

const maxHeaderFileSize = 64 << 10

func (c *cli) fetchCommand() *cobra.Command {
	var flags fetchFlags
	cmd := c.command(cobra.Command{
		Use:   "fetch REQUEST",
		Short: "Download a request's deposit, check its hash and unpack it",
		Long: `Download a request's deposit, check its hash, unpack it, and print its path.

Repeating the command resumes a download, and leaves an unpacked deposit as it
is. A download may take any time; --timeout bounds the server's silence.
Exits 3, with nothing unpacked, if the file is not the one that was hashed.

Headers go to the host in the request's URL, so see that you trust it first:
` + "`valid round REQUEST`" + ` shows the URL.`,
		Example: `  cd "$(valid fetch bafkrei…)"
  valid fetch bafkrei… --into work --header-file token.txt
  valid fetch bafkrei… --from ~/Downloads/deposit.zip`,
		Args: cobra.ExactArgs(1),
	}, func(ctx context.Context, args []string) error {
		opts, err := flags.read()
		if err != nil {
			return err
		}
		var view node.RoundView
		err = c.withRequest(func(ctx context.Context, client *api.Client, request chain.CID) (err error) {
			view, err = client.Round(ctx, request)
			return err
		})(ctx, args)
		if err != nil {
			return err
		}
		deposit, err := c.fetch(ctx, opts, view.Request, &view.Terms)
		if err != nil {
			return err
		}
		return c.result(struct {
			Request  chain.CID  `json:"request"`
			DataHash chain.Hash `json:"data_hash"`
			runner.Deposit
		}{view.Request, view.DataHash, deposit}, func(p *page) { p.line("%s", deposit.Path) })
	})
	flags.addTo(cmd)
	return cmd
}

// fetchFlags are the flags of every command that fetches a deposit.
type fetchFlags struct {
	options runner.Options
	// headers are parsed late, since pflag's errors would print a token.
	headers    []string
	headerFile string
}

func (f *fetchFlags) addTo(cmd *cobra.Command) {
	flags, opts := cmd.Flags(), &f.options
	f.addLimits(cmd, runner.DefaultMaxDownload, runner.DefaultMaxUnpacked)
	flags.StringVar(&opts.Into, "into", "", "a new or empty `DIR` to fetch into (default the request's CID)")
	flags.StringVar(&opts.From, "from", "", "check and unpack this `FILE`, and download nothing")
	flags.StringArrayVar(&f.headers, "header", nil, "a `HEADER` for a gated deposit, as 'Name: value'; repeatable")
	flags.StringVar(&f.headerFile, "header-file", "", "the same, one a line, from a `FILE`, which other users cannot see in ps")
}

// addLimits adds the flags that suit any deposit.
func (f *fetchFlags) addLimits(cmd *cobra.Command, maxDownload, maxUnpacked nodedir.Size) {
	flags, opts := cmd.Flags(), &f.options
	flags.BoolVar(&opts.AllowPrivate, "allow-private", false, "let the URL lead to loopback and private addresses")
	flags.BoolVar(&opts.NoUnpack, "no-unpack", false, "keep the deposit as one file, even if it is an archive")
	flags.TextVar((*nodedir.Size)(&opts.MaxDownload), "max-download", maxDownload, "the largest `SIZE` to download")
	flags.TextVar((*nodedir.Size)(&opts.MaxUnpacked), "max-unpacked", maxUnpacked, "the largest `SIZE` to unpack")
	flags.IntVar(&opts.MaxEntries, "max-entries", runner.DefaultMaxEntries, "the most files, folders and links to unpack")
}

// read fails on a mistyped flag, so that no seat need be taken to find it.
func (f *fetchFlags) read() (opts runner.Options, err error) {
	if opts = f.options; opts.MaxEntries < 1 {
		return opts, fault.Invalid.Errorf("--max-entries must be at least 1")
	}
	opts.Header, err = f.header()
	return opts, err
}

// fetch puts a request's checked deposit on disk. That can take hours, so ctx
// should not be a bounded one.
func (c *cli) fetch(ctx context.Context, opts runner.Options, request chain.CID, terms *harmony.Request) (runner.Deposit, error) {
	opts.URL, opts.Hash, opts.Into = terms.URL, terms.DataHash, cmp.Or(opts.Into, request.String())
	opts.Stall, opts.LockWait = time.Duration(c.timeout), time.Duration(c.timeout)

	bar := stageBar{clear: func() {}}
	opts.Progress = bar.show
	opts.Notice = func(format string, args ...any) {
		bar.clear()
		c.note(format, args...)
	}
	deposit, err := runner.Fetch(ctx, opts)
	bar.clear()
	switch {
	case err != nil:
	case deposit.Reused:
		c.note("Fetched before, and left as it is, with any edits. For a fresh copy, move %s away and repeat.", deposit.Path)
	default:
		c.note("The deposit has the request's SHA-256, %s.", terms.DataHash)
	}
	return deposit, err
}

func (f *fetchFlags) header() (http.Header, error) {
	header := http.Header{}
	add := func(where, line string) error {
		name, value, err := runner.ParseHeader(line)
		if err != nil {
			return fault.Invalid.Errorf("%s: %w", where, err)
		}
		header.Add(name, value)
		return nil
	}
	for _, line := range f.headers {
		if err := add("--header", line); err != nil {
			return nil, err
		}
	}
	lines, err := readHeaderFile(f.headerFile)
	if err != nil {
		return nil, fault.Invalid.Errorf("--header-file: %w", err)
	}
	for i, line := range lines {
		if strings.TrimSpace(line) == "" {
			continue
		}
		if err := add("--header-file, line "+strconv.Itoa(i+1), line); err != nil {
			return nil, err
		}
	}
	return header, nil
}

func readHeaderFile(path string) ([]string, error) {
	if path == "" {
		return nil, nil
	}
	text, err := readText(path, maxHeaderFileSize+1)
	if failure, ok := errors.AsType[*fs.PathError](err); ok {
		// The path is left out, in case it is a header given to the wrong flag.
		return nil, failure.Err
	}
	if len(text) > maxHeaderFileSize {
		return nil, errors.New("it is too large to be a list of headers")
	}
	return strings.Split(string(text), "\n"), err
}

// A stageBar shows one progress bar for each stage in turn.
type stageBar struct {
	stage  runner.Stage
	done   int64
	report func(done, total int64)
	clear  func()
}

func (b *stageBar) show(stage runner.Stage, done, total int64) {
	// A bar that has been full draws no more, and a download can start afresh.
	if stage != b.stage || done < b.done {
		b.clear()
		b.stage = stage
		b.report, b.clear = progress(string(stage))
	}
	b.done = done
	b.report(done, total)
}
