package api

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"github.com/danielgtaylor/huma/v2"

	"example.org/valid/bundle"
	"example.org/valid/chain"
	"example.org/valid/harmony"
	"example.org/valid/internal/node"
	"example.org/valid/prml"
)

const submitPath = "/submit_validation_request"

// Submission is the body of POST /submit_validation_request.
type Submission struct {
	DataHash    string     `json:"data_hash_hex"                    doc:"The SHA-256 of the deposit."`
	URL         string     `json:"data_access_url"                  doc:"Where validators fetch it."`
	Validators  int        `json:"num_validators_required"`
	Tier        string     `json:"validation_tier,omitempty"        doc:"Basic (the default), Enhanced or Comprehensive."`
	Discipline  Discipline `json:"discipline,omitzero"              required:"false"`
	Institution string     `json:"researcher_institution,omitempty"`
	Panel       []string   `json:"panel,omitempty"                  doc:"Validators to reserve seats for." maxItems:"64"`
	Convener    string     `json:"convener,omitempty"               doc:"The agent that seats validators, if not this node."`
	Issuers     []string   `json:"issuers,omitempty" doc:"Take only validators with a credential from one of these agents." maxItems:"32"`
	CommitBy    string     `json:"commit_by,omitempty"              doc:"A date or a duration from now: 14d by default."`
	RevealBy    string     `json:"reveal_by,omitempty"              doc:"Likewise: 7 days after commit_by by default."`
	Again       bool       `json:"again,omitempty"                  doc:"Start a new round even if this was submitted before."`

	Claim      json.RawMessage `json:"claim,omitempty" doc:"The PRML manifest, as a JSON object."`
	Bundle     json.RawMessage `json:"bundle,omitempty" doc:"The researcher's attestation bundle, which is sealed until the verdicts are open."`
	OpenBundle bool            `json:"open_bundle,omitempty" doc:"Publish the bundle at once."`
	ModelHash  string          `json:"model_hash_hex,omitempty" doc:"The SHA-256 of the model: by default, the manifest's."`
}

// Discipline is a discipline's name, with a text if it is Other.
type Discipline struct {
	Type    string `json:"type"`
	Content string `json:"content,omitempty"`
}

func (b Submission) parse() (node.Submission, error) {
	var errs []error
	sub := node.Submission{
		Terms: node.Terms{
			DataHash:    field(&errs, "body.data_hash_hex", b.DataHash, chain.ParseHash),
			URL:         strings.TrimSpace(b.URL),
			Validators:  b.Validators,
			Tier:        field(&errs, "body.validation_tier", b.Tier, harmony.ParseTier, harmony.Basic),
			Discipline:  field(&errs, "body.discipline.type", b.Discipline.Type, harmony.ParseDiscipline, harmony.OtherDiscipline),
			Field:       strings.TrimSpace(b.Discipline.Content),
			Institution: strings.TrimSpace(b.Institution),
			Convener:    field(&errs, "body.convener", b.Convener, chain.ParseAgent, chain.Agent{}),
			Claim:       document(&errs, "body.claim", b.Claim, parseClaim),
			ModelHash:   field(&errs, "body.model_hash_hex", b.ModelHash, chain.ParseHash, chain.Hash{}),
		},
		CommitBy:   field(&errs, "body.commit_by", b.CommitBy, node.ParseDeadline),
		RevealBy:   field(&errs, "body.reveal_by", b.RevealBy, node.ParseDeadline),
		Again:      b.Again,
		Bundle:     document(&errs, "body.bundle", b.Bundle, bundle.Parse),
		OpenBundle: b.OpenBundle,
	}
	for i, named := range b.Panel {
		sub.Terms.Panel = append(sub.Terms.Panel, field(&errs, fmt.Sprintf("body.panel[%d]", i), named, chain.ParseAgent))
	}
	for i, issuer := range b.Issuers {
		sub.Terms.Issuers = append(sub.Terms.Issuers, field(&errs, fmt.Sprintf("body.issuers[%d]", i), issuer, chain.ParseAgent))
	}
	return sub, errors.Join(errs...)
}

// document is field for an optional JSON value.
func document[T any](errs *[]error, location string, value json.RawMessage, parse func([]byte) (*T, error)) *T {
	if string(value) == "null" {
		return nil
	}
	return field(errs, location, string(value), func(text string) (*T, error) { return parse([]byte(text)) }, nil)
}

func parseClaim(manifest []byte) (*harmony.Claim, error) {
	m, err := prml.Parse(manifest, prml.JSON)
	if err != nil {
		return nil, err
	}
	return harmony.NewClaim(m)
}

// Registration is the body of POST /register.
type Registration struct {
	Claim json.RawMessage `json:"claim" doc:"The PRML manifest, as a JSON object."`
}

// Offer is the body of POST /join.
type Offer struct {
	Request string `json:"request"`
}

// Abstention is the body of POST /abstain.
type Abstention struct {
	Request string `json:"request"`
	Reason  string `json:"reason,omitempty" doc:"Public."`
}

// Commit is the body of POST /commit.
type Commit struct {
	Request    string   `json:"request"`
	Outcome    string   `json:"outcome"              doc:"Reproduced, PartiallyReproduced, FailedToReproduce or UnableToAssess."`
	Confidence string   `json:"confidence,omitempty" doc:"High, Medium or Low."`
	Observed   *float64 `json:"observed,omitempty"`
	Details    string   `json:"details,omitempty"`
	Deviations []string `json:"deviations,omitempty" maxItems:"256"`
	TimeSpent  string   `json:"time_spent,omitempty" doc:"A duration: by default, the time since the node was seated."`

	Bundle    json.RawMessage `json:"bundle,omitempty" doc:"The validator's own attestation bundle, which gives the observed value."`
	ModelHash string          `json:"model_hash_hex,omitempty" doc:"The SHA-256 of the model that the validator ran."`
}

var lineEnds = strings.NewReplacer("\r\n", "\n", "\r", "\n")

func (b Commit) parse() (chain.CID, node.Verdict, error) {
	var errs []error
	request := field(&errs, "body.request", b.Request, chain.ParseCID)
	verdict := node.Verdict{
		Outcome:    field(&errs, "body.outcome", b.Outcome, harmony.ParseOutcome),
		Confidence: field(&errs, "body.confidence", b.Confidence, harmony.ParseConfidence, ""),
		Observed:   b.Observed,
		ModelHash:  field(&errs, "body.model_hash_hex", b.ModelHash, chain.ParseHash, chain.Hash{}),
		Bundle:     document(&errs, "body.bundle", b.Bundle, bundle.Parse),
		// The same notes are the same verdict, whichever editor saved them.
		Notes:     harmony.Notes{Details: strings.TrimSpace(lineEnds.Replace(b.Details)), Deviations: b.Deviations},
		TimeSpent: field(&errs, "body.time_spent", b.TimeSpent, node.ParseDuration, 0),
	}
	return request, verdict, errors.Join(errs...)
}

type post[T any] struct {
	Patience
	Body T
}

func signing(path, summary string, admit huma.Middlewares) huma.Operation {
	return huma.Operation{Method: http.MethodPost, Path: path, Summary: summary, Middlewares: admit}
}

func (s *Server) addSubmit(api huma.API, admit huma.Middlewares) {
	route(api, signing(submitPath, "Publish a request", admit),
		func(ctx context.Context, in *post[Submission]) (node.Submitted, error) {
			sub, err := in.Body.parse()
			if err != nil {
				return node.Submitted{}, err
			}
			sub.Terms.Relayed = ctx.Value(anonymousKey{}) != nil
			return s.node.Submit(ctx, sub)
		})
}

func (s *Server) addValidation(api huma.API, admit huma.Middlewares) {
	route(api, signing("/join", "Offer to validate, and wait for a seat", admit),
		func(ctx context.Context, in *post[Offer]) (node.Joined, error) {
			request, err := ParseTarget(in.Body.Request)
			if err != nil {
				return node.Joined{}, at("body.request", err)
			}
			return s.node.Join(ctx, request)
		})
	route(api, signing("/abstain", "Withdraw an offer, and give back its seat", admit),
		func(ctx context.Context, in *post[Abstention]) (node.Abstained, error) {
			request, err := ParseTarget(in.Body.Request)
			if err != nil {
				return node.Abstained{}, at("body.request", err)
			}
			return s.node.Abstain(ctx, request, in.Body.Reason)
		})
	route(api, signing("/commit", "Join if need be, and seal a verdict", admit),
		func(ctx context.Context, in *post[Commit]) (node.Committed, error) {
			request, verdict, err := in.Body.parse()
			if err != nil {
				return node.Committed{}, err
			}
			return s.node.Commit(ctx, request, verdict)
		})
}

func (s *Server) addRegister(api huma.API, admit huma.Middlewares) {
	route(api, signing("/register", "Publish a claim before its run", admit),
		func(ctx context.Context, in *post[Registration]) (node.Registered, error) {
			claim, err := parseClaim(in.Body.Claim)
			if err != nil {
				return node.Registered{}, fmt.Errorf("claim: %w", at("body.claim", err))
			}
			return s.node.Register(ctx, claim)
		})
}
