package main

import (
	"cmp"
	"context"
	"runtime"
	"runtime/debug"
	"strings"

	"github.com/spf13/cobra"

	"example.org/valid/bundle"
	"example.org/valid/chain"
	"example.org/valid/dht"
	"example.org/valid/harmony"
	"example.org/valid/internal/api"
	"example.org/valid/internal/store"
)

// release is set by packaging/release.
var release string

func buildInfo() *debug.BuildInfo {
	info, _ := debug.ReadBuildInfo()
	return cmp.Or(info, new(debug.BuildInfo))
}

func releaseVersion() string { return cmp.Or(release, buildInfo().Main.Version, "(devel)") }

type versions struct {
	Version  string `json:"version"`
	Commit   string `json:"commit,omitempty"`
	Go       string `json:"go"`
	Platform string `json:"platform"`
	Protocol string `json:"protocol"`
	API      string `json:"api"`
	Formats  struct {
		Action int      `json:"action"`
		Record int      `json:"record"`
		Proof  int      `json:"proof"`
		Store  int      `json:"store"`
		Bundle []string `json:"bundle"`
	} `json:"formats"`
}

func (c *cli) versionCommand() *cobra.Command {
	return c.command(cobra.Command{
		Use:   "version",
		Short: "Print the versions of this binary, its protocol and its formats",
	}, func(context.Context, []string) error {
		v := versions{
			Version: releaseVersion(), Go: runtime.Version(), Platform: runtime.GOOS + "/" + runtime.GOARCH,
			Protocol: dht.Version(), API: api.Version,
		}
		f := &v.Formats
		f.Action, f.Record, f.Proof, f.Store, f.Bundle = chain.Version, harmony.RecordVersion, harmony.ProofVersion, store.Format, words(bundle.Versions())
		for _, setting := range buildInfo().Settings {
			if setting.Key == "vcs.revision" {
				v.Commit = setting.Value
			}
		}
		return c.result(v, func(p *page) {
			p.line("valid\t%s", v.Version)
			if v.Commit != "" {
				p.line("commit\t%s", v.Commit)
			}
			p.line("built with\t%s for %s", v.Go, v.Platform)
			p.line("protocol\t%s", v.Protocol)
			p.line("HTTP API\t%s", v.API)
			p.line("formats\taction %d, record %d, proof %d, store %d", f.Action, f.Record, f.Proof, f.Store)
			p.line("bundles\t%s", strings.Join(f.Bundle, ", "))
		})
	})
}
