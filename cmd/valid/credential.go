package main

import (
	"context"
	"encoding/pem"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"example.org/valid/chain"
	"example.org/valid/internal/api"
	"example.org/valid/internal/audit"
	"example.org/valid/internal/fault"
)

// A credential is handed over as PEM, which survives being pasted into a mail.
const (
	credentialLabel       = "VALID CREDENTIAL"
	maxCredentialFileSize = 1 << 20
)

func (c *cli) credentialCommand() *cobra.Command {
	return parent("credential", "Vouch for a validator's key, or be vouched for",
		c.issueCommand(), c.addCredentialCommand(), c.revokeCommand())
}

func (c *cli) issueCommand() *cobra.Command {
	var issue api.Issue
	var out string
	cmd := c.command(cobra.Command{
		Use:   "issue AGENT --institution NAME",
		Short: "Vouch for a key, and write the credential for its holder",
		Long: `Vouch for a key with this node's own, and write the credential for its holder.

What it says is public for good. Check first, by some other channel, that the
key is that person's.`,
		Example: `  valid credential issue 12D3KooW… --institution "Example University" -o validator.credential`,
		Args:    cobra.ExactArgs(1),
	}, c.withNode(func(ctx context.Context, client *api.Client, args []string) (err error) {
		// The file is made first, so that nothing is signed that cannot be handed over.
		var file *os.File
		if out != "" {
			if file, err = os.OpenFile(out, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644); err != nil {
				return fault.Invalid.Errorf("-o: %w; name a new file", err)
			}
			defer func() {
				if err = errors.Join(err, file.Close()); err != nil {
					_ = os.Remove(out)
				}
			}()
		}
		issue.Subject = args[0]
		issued, err := client.Issue(ctx, issue)
		if err != nil {
			return err
		}
		c.notes(issued.Notices)
		c.note("Issued until %s. Its holder runs `valid credential add FILE`.", issued.Expires)
		text := string(pem.EncodeToMemory(&pem.Block{Type: credentialLabel, Bytes: issued.Action}))
		if file != nil {
			if _, err := file.WriteString(text); err != nil {
				return err
			}
			text = issued.CID.String()
		}
		return c.result(issued, func(p *page) { p.line("%s", strings.TrimSpace(text)) })
	}))
	flags := cmd.Flags()
	flags.StringVar(&issue.Institution, "institution", "", "the holder's institution")
	flags.StringVar(&issue.Name, "name", "", "the holder's name")
	flags.StringVar(&issue.Kind, "kind", "", "person, institution or automated (default person)")
	flags.StringVar(&issue.ORCID, "orcid", "", "the holder's ORCID")
	flags.StringVar(&issue.Expires, "expires", "", "a `DEADLINE`: a date, or a duration from now (default 365d)")
	flags.StringVarP(&out, "output", "o", "", "write the credential to this new `FILE` (default stdout)")
	_ = cmd.MarkFlagRequired("institution")
	return cmd
}

func (c *cli) addCredentialCommand() *cobra.Command {
	return c.command(cobra.Command{
		Use:   "add FILE",
		Short: "Keep a credential for this node's key; its offers then carry it",
		Args:  cobra.ExactArgs(1),
	}, c.withNode(func(ctx context.Context, client *api.Client, args []string) error {
		action, err := readCredential(args[0])
		if err != nil {
			return fault.Invalid.Wrap(err)
		}
		credential, err := client.AddCredential(ctx, action)
		if err != nil {
			return err
		}
		c.note("Added. This node's offers carry it from now on.")
		return c.result(credential, func(p *page) { p.line("%s", describeCredential(&credential)) })
	}))
}

func (c *cli) revokeCommand() *cobra.Command {
	var reason string
	cmd := c.command(cobra.Command{
		Use:   "revoke CREDENTIAL",
		Short: "Take back a credential that this node issued, by its CID or file",
		Long: `Take back a credential that this node issued, by its CID or file.

Conveners then refuse it, and ` + "`valid verify --trust`" + ` no longer takes it for any
round, past ones included. For a holder who has merely moved, let it expire.`,
		Args: cobra.ExactArgs(1),
	}, c.withNode(func(ctx context.Context, client *api.Client, args []string) error {
		credential, notCID := chain.ParseCID(strings.TrimSpace(args[0]))
		if notCID != nil {
			action, err := readCredential(args[0])
			if errors.Is(err, fs.ErrNotExist) {
				err = fmt.Errorf("%.100q is neither a file nor a credential's CID: `valid chain show` lists those", args[0])
			}
			if err != nil {
				return fault.Invalid.Wrap(err)
			}
			credential = chain.Sum(action)
		}
		revoked, err := client.Revoke(ctx, credential, reason)
		if err != nil {
			return err
		}
		c.notes(revoked.Notices)
		return c.result(revoked, func(p *page) { p.line("%s", revoked.Revoked.CID) })
	}))
	cmd.Flags().StringVar(&reason, "reason", "", "why; this is public")
	return cmd
}

func readCredential(path string) ([]byte, error) {
	text, err := readText(path, maxCredentialFileSize)
	if err != nil {
		return nil, err
	}
	block, _ := pem.Decode(text)
	if block == nil || block.Type != credentialLabel {
		return nil, fmt.Errorf("%s holds no credential: it needs every line from -----BEGIN %s----- to -----END %[2]s-----, as they were written", path, credentialLabel)
	}
	return block.Bytes, nil
}

// describeCredential quotes the issuer's words, which may be anything.
func describeCredential(c *audit.Credential) string {
	text := fmt.Sprintf("%s at %q", c.Holder, c.Institution)
	if c.Name != "" {
		text = fmt.Sprintf("%q, %s", c.Name, text)
	}
	if c.ORCID != "" {
		text += ", ORCID " + c.ORCID
	}
	text += fmt.Sprintf(", says %s", c.Issuer)
	if c.Revoked != nil {
		text += fmt.Sprintf("; REVOKED at %s", c.Revoked.Time)
		if c.Revoked.Reason != "" {
			text += fmt.Sprintf(" for %q", c.Revoked.Reason)
		}
	}
	return text
}
