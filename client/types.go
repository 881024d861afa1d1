package client

import (
	"example.org/valid/internal/api"
	"example.org/valid/internal/audit"
	"example.org/valid/internal/node"
	"example.org/valid/internal/store"
)

// These are what calls take. A node's /openapi.json describes each field.
//
//nolint:revive // each alias is described where its type is
type (
	Submission = api.Submission
	Discipline = api.Discipline
	Commit     = api.Commit
	Issue      = api.Issue
	Search     = node.Search
)

// A node refuses with a Problem, which has a FieldProblem for each input that it blames.
//
//nolint:revive // each alias is described where its type is
type (
	Problem      = api.Problem
	FieldProblem = api.FieldProblem
)

// These answer the calls that sign.
//
//nolint:revive // each alias is described where its type is
type (
	Submitted  = node.Submitted
	Registered = node.Registered
	Joined     = node.Joined
	Abstained  = node.Abstained
	Committed  = node.Committed
	Issued     = node.Issued
	Revoked    = node.Revoked
	Delivery   = node.Delivery
)

// These describe rounds.
//
//nolint:revive // each alias is described where its type is
type (
	Summary     = node.Summary
	RoundView   = node.RoundView
	RoundList   = node.RoundList
	RecordView  = node.RecordView
	Page        = node.Page
	Candidates  = node.Candidates
	Candidate   = node.Candidate
	Verdict     = audit.Verdict
	Comparison  = audit.Comparison
	Bundled     = audit.Bundled
	Ending      = audit.Ending
	RoundStatus = audit.Status
)

// These describe agents and nodes.
//
//nolint:revive // each alias is described where its type is
type (
	AgentView   = node.AgentView
	TrackRecord = audit.TrackRecord
	AgentRound  = audit.AgentRound
	Part        = audit.Part
	Warrant     = audit.Warrant
	Revocation  = audit.Revocation
	Link        = node.Link
	ChainPage   = node.ChainPage
	Credential  = audit.Credential
	Status      = node.Status
	Condition   = node.Condition
	Identity    = node.Identity
	Peers       = node.Peers
	Peer        = node.Peer
	StoreReport = store.Report
	OwnChain    = store.OwnChain
)
