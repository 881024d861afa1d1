package api

import (
	"context"
	"errors"
	"strings"

	"github.com/danielgtaylor/huma/v2"

	"example.org/valid/chain"
	"example.org/valid/harmony"
	"example.org/valid/internal/audit"
	"example.org/valid/internal/fault"
	"example.org/valid/internal/node"
)

// Issue is the body of POST /issue_credential.
type Issue struct {
	Subject     string `json:"subject"           doc:"The agent to vouch for."`
	Name        string `json:"name,omitempty"`
	Institution string `json:"institution"`
	Kind        string `json:"kind,omitempty"    doc:"person (the default), institution or automated."`
	ORCID       string `json:"orcid,omitempty"`
	Expires     string `json:"expires,omitempty" doc:"A date or a duration from now: 365d by default."`
}

// Handover is the body of POST /add_credential.
type Handover struct {
	Action []byte `json:"action" doc:"The credential as its issuer signed it."`
}

// Revoke is the body of POST /revoke_credential.
type Revoke struct {
	Credential string `json:"credential"       doc:"Its CID."`
	Reason     string `json:"reason,omitempty" doc:"Public."`
}

func (s *Server) addCredentials(api huma.API, admit huma.Middlewares) {
	route(api, signing("/issue_credential", "Vouch for a key", admit), s.issue)
	route(api, signing("/add_credential", "Keep a credential for this node's key", admit),
		func(ctx context.Context, in *post[Handover]) (audit.Credential, error) {
			credential, err := s.node.AddCredential(ctx, in.Body.Action)
			if fault.Of(err) == fault.Invalid {
				err = at("body.action", err)
			}
			return credential, err
		})
	route(api, signing("/revoke_credential", "Take back a credential that this node issued", admit),
		func(ctx context.Context, in *post[Revoke]) (node.Revoked, error) {
			var errs []error
			credential := field(&errs, "body.credential", in.Body.Credential, chain.ParseCID)
			if errs != nil {
				return node.Revoked{}, errors.Join(errs...)
			}
			return s.node.Revoke(ctx, credential, strings.TrimSpace(in.Body.Reason))
		})
}

func (s *Server) issue(ctx context.Context, in *post[Issue]) (node.Issued, error) {
	var errs []error
	b := in.Body
	credential := harmony.Credential{
		Subject: field(&errs, "body.subject", b.Subject, chain.ParseAgent),
		Name:    strings.TrimSpace(b.Name), Institution: strings.TrimSpace(b.Institution),
		Holder: field(&errs, "body.kind", b.Kind, harmony.ParseHolderKind, harmony.Person),
		ORCID:  field(&errs, "body.orcid", b.ORCID, harmony.ParseORCID, ""),
	}
	expires := field(&errs, "body.expires", b.Expires, node.ParseDeadline)
	if errs != nil {
		return node.Issued{}, errors.Join(errs...)
	}
	return s.node.Issue(ctx, credential, expires)
}
