package main

import (
	"bytes"
	"context"
	"errors"
	"io/fs"
	"net/netip"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/moby/sys/atomicwriter"
	"github.com/spf13/cobra"

	"example.org/valid/chain"
	"example.org/valid/internal/audit"
	"example.org/valid/internal/fault"
	"example.org/valid/prml"
)

// A link is what `prml link` wrote.
type link struct {
	Manifest  string     `json:"manifest"`
	Lock      chain.Hash `json:"sha256"`
	Sidecar   string     `json:"sidecar"`
	PriorHash string     `json:"prior_hash"`
	URI       string     `json:"attestation_uri"`
	Record    chain.CID  `json:"record"`
	Proof     string     `json:"proof"`
}

func (c *cli) linkCommand() *cobra.Command {
	var peers []string
	var gateway, out string
	cmd := c.command(cobra.Command{
		Use:   "link MANIFEST TARGET",
		Short: "Amend a claim to point at the record of its validation",
		Long: `Verify a record, and write an amendment of the claim that points at it: the same
manifest with prior_hash and metric_args.attestation_uri, locked, with the
proof file beside it. MANIFEST and its lock stay as they are.

TARGET is as for ` + "`valid verify`" + `. The link names the record by its CID, which any
peer resolves. --url, or a TARGET on a public server, makes it a URL.`,
		Example: "  valid prml link claim.prml.yaml bafkrei…",
		Args:    cobra.ExactArgs(2),
	}, func(ctx context.Context, args []string) error {
		original, err := c.lockedManifest(args[0])
		if err != nil {
			return err
		}
		ctx, cancel := c.bounded(ctx)
		defer cancel()
		target, err := c.expandTarget(ctx, args[1], peers)
		if err != nil {
			return err
		}
		report, err := c.gather(ctx, target, peers)
		if err != nil {
			return err
		}
		c.notes(report.Warnings)
		if err := errors.Join(report.CheckClaim(original), report.Doubt); err != nil {
			return err
		}
		if original.Hash() != report.Claim.Lock {
			return fault.Invalid.Errorf("%s is linked already: give the manifest that was validated", args[0])
		}
		l := link{Manifest: out, Record: *report.Record}
		if l.URI, err = recordURI(l.Record, gateway, args[1]); err != nil {
			return err
		}
		if out == "" {
			l.Manifest = linkedPath(args[0])
		}
		if err := c.writeLink(&l, original, report); err != nil {
			return err
		}
		c.note("The record says %s, %s. Publish the three files together. Anyone can then run:\n  valid verify %s --claim %s",
			report.Outcome, report.Agreement, l.Proof, l.Manifest)
		return c.result(l, func(p *page) {
			p.line("manifest\t%s", l.Manifest)
			p.line("lock\t%s", l.Sidecar)
			p.line("proof\t%s", l.Proof)
			p.line("attestation_uri\t%s", l.URI)
		})
	})
	cmd.Flags().StringArrayVar(&peers, "peer", nil, "a node to ask, by `MULTIADDR` or URL; repeatable")
	cmd.Flags().StringVar(&gateway, "url", "", "link to the record at the gateway with this `URL`")
	cmd.Flags().StringVarP(&out, "output", "o", "", "the amendment's `FILE` (default NAME.linked.prml.yaml, beside MANIFEST)")
	return cmd
}

// recordURI never picks an address that only this machine or its site can reach.
func recordURI(record chain.CID, gateway, target string) (string, error) {
	if u, err := url.Parse(target); gateway == "" && err == nil && audit.IsURL(target) && isPublic(u.Hostname()) {
		gateway = target
	}
	if gateway == "" {
		return audit.URNPrefix + record.String(), nil
	}
	u, err := url.Parse(gateway)
	if err != nil || !audit.IsURL(gateway) || u.Host == "" {
		return "", fault.Invalid.Errorf("--url: %.100q is not a URL such as https://example.org", gateway)
	}
	u.User, u.Fragment, u.RawQuery = nil, "", "hash="+record.String()
	u.Path, u.RawPath = strings.TrimSuffix(strings.TrimSuffix(u.Path, "/"), "/record")+"/record", ""
	return u.String(), nil
}

func isPublic(host string) bool {
	if ip, err := netip.ParseAddr(host); err == nil {
		return ip.IsGlobalUnicast() && !ip.IsPrivate()
	}
	suffix := filepath.Ext(strings.ToLower(strings.TrimSuffix(host, ".")))
	return suffix != "" && suffix != ".localhost" && suffix != ".local" && suffix != ".internal"
}

// splitManifestPath cuts claim.prml.yaml into claim and .prml.yaml.
func splitManifestPath(path string) (stem, extension string) {
	stem = strings.TrimSuffix(strings.TrimSuffix(path, filepath.Ext(path)), ".prml")
	return stem, path[len(stem):]
}

func linkedPath(path string) string {
	stem, extension := splitManifestPath(path)
	return stem + ".linked" + extension
}

// writeLink replaces nothing but an older proof of the same record.
func (c *cli) writeLink(l *link, original *prml.Manifest, report *audit.Report) error {
	stem, _ := splitManifestPath(l.Manifest)
	l.Sidecar, l.Proof = prml.SidecarPath(l.Manifest), stem+".proof"
	if old, err := os.ReadFile(l.Proof); err == nil && !bytes.Contains(old, report.Request[:]) {
		return fault.Invalid.Errorf("%s exists, and is not a proof of this round: choose another name with -o", l.Proof)
	}
	linked, err := prml.ReadFile(l.Manifest)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		if linked, err = original.Link(l.URI, time.Now()); err == nil {
			err = atomicwriter.WriteFile(l.Manifest, linked.Encode(prml.SyntaxOf(l.Manifest)), 0o644)
		}
	case err != nil || linked.Links(original) != nil || linked.AttestationURI() != l.URI:
		return fault.Invalid.Errorf("%s exists, and is not this link: choose another name with -o", l.Manifest)
	}
	if err == nil {
		err = atomicwriter.WriteFile(l.Proof, report.Proof.Encode(), 0o644)
	}
	if err != nil {
		return fault.Invalid.Wrap(err)
	}
	l.Lock, l.PriorHash = linked.Hash(), linked.PriorHash
	return c.writeLock(l.Manifest, linked, false)
}
