package main

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"example.org/valid/internal/fault"
	"example.org/valid/prml"
)

// testResultFlags are those that only `attest --as test-result` uses.
type testResultFlags struct {
	observed, url, expected string
	subjects                []string
}

func (c *cli) prmlAttestCommand() *cobra.Command {
	var as string
	var result testResultFlags
	cmd := c.command(cobra.Command{
		Use:   "attest FILE",
		Short: "Print a claim or its verdict as an in-toto Statement",
		Long: `Print an unsigned in-toto Statement of a claim, or with --as test-result of its
verdict. A verdict needs --observed and an intact lock, and exits as verify does.`,
		Example: "  valid prml attest claim.prml.yaml --as test-result --observed 0.93",
		Args:    cobra.ExactArgs(1),
	}, func(_ context.Context, args []string) error {
		// Whatever happens, stdout holds a Statement or nothing.
		c.answered = true
		if as != "prml" && as != "test-result" {
			return fault.Invalid.Errorf("--as is %q; give prml or test-result", as)
		}
		m, err := c.readManifest(args[0])
		if err != nil {
			return err
		}
		if as == "test-result" {
			return c.attestResult(args[0], m, result)
		}
		if result.observed+result.url+result.expected != "" || len(result.subjects) > 0 {
			c.note("This Statement holds the claim alone. --observed, --subject, --url and --expected-hash count only with --as test-result.")
		}
		return c.printAndExit(string(m.Statement()), 0)
	})
	flags := cmd.Flags()
	flags.StringVar(&as, "as", "prml", "the `KIND` of Statement: prml or test-result")
	flags.StringVar(&result.observed, "observed", "", "the result, a `NUMBER` to judge against the bar")
	flags.StringArrayVar(&result.subjects, "subject", nil, "what was tested, as `NAME=sha256:HEX`; may be repeated (default the dataset)")
	flags.StringVar(&result.url, "url", "", "where the run can be seen (default its page, under GitHub Actions)")
	flags.StringVar(&result.expected, "expected-hash", "", expectedHashUsage)
	return cmd
}

func (c *cli) attestResult(path string, m *prml.Manifest, flags testResultFlags) error {
	observed, err := parseObservedFlag(flags.observed)
	if err != nil {
		return fault.Invalid.Wrap(err)
	}
	if end := checkLock(path, m, flags.expected, answer{}); end.err != nil {
		c.fail(end.err)
		return end.code
	} else if end.code != 0 {
		c.note("%s", strings.TrimSpace(end.text))
		return end.code
	}
	run := prml.Run{Observed: observed, ManifestName: filepath.Base(path), URL: cmp.Or(flags.url, actionsRunURL())}
	for _, flag := range flags.subjects {
		subject, err := prml.ParseSubject(flag)
		if err != nil {
			return fault.Invalid.Errorf("--subject: %w", err)
		}
		run.Subjects = append(run.Subjects, subject)
	}
	statement, passed, err := m.TestResult(run)
	switch {
	case err != nil:
		return fault.Invalid.Wrap(err)
	case passed:
		return c.printAndExit(string(statement), 0)
	}
	return c.printAndExit(string(statement), exitNotPassed)
}

// actionsRunURL returns "" outside GitHub Actions.
func actionsRunURL() string {
	server, repository, id := os.Getenv("GITHUB_SERVER_URL"), os.Getenv("GITHUB_REPOSITORY"), os.Getenv("GITHUB_RUN_ID")
	if server == "" || repository == "" || id == "" {
		return ""
	}
	return server + "/" + repository + "/actions/runs/" + id
}
