package main

import (
	"strings"

	"example.org/valid/bundle"
	"example.org/valid/chain"
	"example.org/valid/internal/audit"
	"example.org/valid/prml"
)

// heldFiles are the manifest and the bundle that an auditor has been handed.
type heldFiles struct {
	claimPath, bundlePath string
	claim                 *prml.Manifest
	bundle                *bundle.Bundle
}

// matches says what the held files are to a round.
type matches struct {
	// Manifest is "original", "linked", or "linked elsewhere" if its link does
	// not name this round.
	Manifest string      `json:"manifest_match,omitempty"`
	BundleOf chain.Agent `json:"bundle_of,omitzero"`
}

func (f *heldFiles) read(c *cli) (err error) {
	if f.claimPath != "" {
		f.claim, err = c.readManifest(f.claimPath)
	}
	if f.bundlePath != "" && err == nil {
		f.bundle, err = c.readBundle(f.bundlePath)
	}
	return err
}

func (f *heldFiles) match(r *audit.Report) (m matches, err error) {
	if f.claim != nil {
		if err := r.CheckClaim(f.claim); err != nil {
			return m, err
		}
		switch uri := f.claim.AttestationURI(); {
		case f.claim.Hash() == r.Claim.Lock:
			m.Manifest = "original"
		case strings.Contains(uri, r.Request.String()), r.Record != nil && strings.Contains(uri, r.Record.String()):
			m.Manifest = "linked"
		default:
			m.Manifest = "linked elsewhere"
		}
	}
	if f.bundle != nil {
		m.BundleOf, err = r.OwnerOf(f.bundle)
	}
	return m, err
}

func (m matches) print(p *page, r *audit.Report) {
	if m != (matches{}) {
		p.line("\nYour files:")
	}
	switch m.Manifest {
	case "original":
		p.line("  The manifest is the claim that was validated.")
	case "linked":
		p.line("  The manifest is the claim that was validated, with a link to this round added.")
	case "linked elsewhere":
		p.line("  The manifest is the claim that was validated, but its attestation_uri does NOT name this record.")
	}
	if m.BundleOf == r.Researcher {
		p.line("  The bundle is the researcher's.")
	} else if !m.BundleOf.IsZero() {
		p.line("  The bundle is that of the validator %s.", m.BundleOf)
	}
}
