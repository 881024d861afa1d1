package testnet

import (
	"context"
	"crypto/sha256"
	"errors"
	"maps"
	"os"
	"slices"
	"strings"
	"time"

	"example.org/valid/chain"
	"example.org/valid/harmony"
	"example.org/valid/internal/api"
)

const (
	reproduced = harmony.Reproduced
	failed     = harmony.FailedToReproduce

	// commitWindow is ample for three commitments on a busy machine.
	commitWindow = 4 * time.Second
	hurriedSkew  = 100 * time.Millisecond

	// depositURL is never fetched: the validators of an attack are told their verdicts.
	depositURL = "https://example.org/deposit.zip"
)

// deadlines are a request's commit_by and reveal_by, from now.
type deadlines struct{ commit, reveal time.Duration }

var (
	noHurry    = deadlines{24 * time.Hour, 48 * time.Hour}
	closesSoon = deadlines{commitWindow, time.Hour}
	opensSoon  = deadlines{commitWindow, commitWindow + 5*hurriedSkew}
)

var attackedDeposit = chain.Hash(sha256.Sum256([]byte("deposit")))

// A stage is four honest nodes and a cheat. They are few enough that each of
// them, the cheat included, is a holder of everything.
type stage struct {
	narrator
	ctx context.Context
	dir string

	cluster                              *Cluster
	rules                                *harmony.Rules
	bystander, researcher, first, second *Node
	cheat                                *cheat
	names                                map[chain.Agent]string
	cleanups                             []func() error

	// request is the round being played.
	request chain.CID
	// offences are those that the cheat has been seen to be warranted for.
	offences []harmony.Offence
	result   AttackResult
}

func (s *stage) set(hurried bool) {
	s.cluster = s.newCluster()
	if network := &s.cluster.Network; hurried {
		network.Skew, network.Grace = harmony.SpanOf(hurriedSkew), harmony.SpanOf(2*hurriedSkew)
	} else {
		network.Grace = harmony.SpanOf(time.Hour) // so that no poll makes up for a lost push
	}
	s.rules = must(harmony.NewRules(s.cluster.Network))
	s.names = map[chain.Agent]string{}
	s.heading("Four honest nodes start, and a cheat with its own key and socket joins them.")
	// The bystander is first, since later nodes join through it and it never stops.
	s.bystander, s.researcher = s.addNode("the bystander"), s.addNode("the researcher")
	s.first, s.second = s.addNode("validator 1"), s.addNode("validator 2")
	s.cheat = s.startCheat()
}

func (s *stage) newCluster() *Cluster {
	root := must(os.MkdirTemp("", "valid-attack-nodes-"))
	cluster := NewCluster(root)
	s.cleanups = append(s.cleanups, func() error { return errors.Join(cluster.Close(), os.RemoveAll(root)) })
	return cluster
}

// strike stops all that the stage started.
func (s *stage) strike() (err error) {
	for _, cleanup := range slices.Backward(s.cleanups) {
		err = errors.Join(err, cleanup())
	}
	return err
}

func (s *stage) addNode(name string) *Node {
	n := must(s.cluster.Add(s.ctx, nil))
	s.introduce(n.Agent, name)
	return n
}

func (s *stage) introduce(agent chain.Agent, name string) {
	s.names[agent] = name
	s.say("%-15s %s", name, agent)
}

// named puts names in place of the keys in a text.
func (s *stage) named(text string) string {
	for agent, name := range s.names {
		text = strings.ReplaceAll(text, agent.String(), name)
	}
	return text
}

func (s *stage) settle() { check(s.cluster.Settle(s.ctx)) }

// lacks reports whether some running node has yet to take an action into its round.
func (s *stage) lacks(a *harmony.Action) bool {
	_, lacking, err := s.cluster.Copies(slotOf(a, a.RoundFiling()))
	check(err)
	return lacking > 0
}

func submissionFor(deposit chain.Hash, seats int) api.Submission {
	return api.Submission{DataHash: deposit.String(), URL: depositURL, Validators: seats, Again: true}
}

// open has the researcher start a round, with a seat for each of panel in order.
func (s *stage) open(due deadlines, panel ...chain.Agent) {
	sub := submissionFor(attackedDeposit, len(panel))
	sub.CommitBy, sub.RevealBy = due.commit.String(), due.reveal.String()
	for _, agent := range panel {
		sub.Panel = append(sub.Panel, agent.String())
	}
	s.request = must(s.researcher.Submit(s.ctx, sub)).Request
	s.say("request %s", s.request)
}

// openWithCheat starts a round of three, in which the cheat takes the last seat.
func (s *stage) openWithCheat(due deadlines) *cheat {
	s.step("The researcher asks for three verdicts: from validators 1 and 2, and from the cheat.")
	s.open(due, s.first.Agent, s.second.Agent, s.cheat.agent)
	s.cheat.offer()
	return s.cheat
}

func (s *stage) verdict(outcome harmony.Outcome) api.Commit {
	return api.Commit{Request: s.request.String(), Outcome: string(outcome)}
}

// commit has an honest validator seal an outcome, and returns its commitment.
func (s *stage) commit(validator *Node, outcome harmony.Outcome) chain.CID {
	commitment := must(validator.Commit(s.ctx, s.verdict(outcome))).Commitment
	s.say("%s seals %s", s.names[validator.Agent], outcome)
	return commitment
}

// bothFind has validators 1 and 2, who are the whole panel, reach one outcome.
func (s *stage) bothFind(outcome harmony.Outcome, agreement harmony.Agreement) chain.CID {
	s.commit(s.first, outcome)
	s.commit(s.second, outcome)
	return s.wantRecord(outcome, agreement, verdicts{s.first.Agent: outcome, s.second.Agent: outcome})
}

type verdicts map[chain.Agent]harmony.Outcome

// wantRecord waits for the round to end at every running node, and returns its
// record, which must be the same at each and count exactly these verdicts.
func (s *stage) wantRecord(outcome harmony.Outcome, agreement harmony.Agreement, want verdicts) chain.CID {
	var record *chain.CID
	for _, n := range s.cluster.Running() {
		view := must(n.Wait(s.ctx, s.request))
		require(view.Record != nil, "%s has no record: the round is %s", s.names[n.Agent], view.Phase)
		require(record == nil || *record == *view.Record, "the honest nodes derived different records")
		record = view.Record
	}
	got, counted := must(s.bystander.Record(s.ctx, *record)), verdicts{}
	for _, v := range got.Verdicts {
		counted[v.Validator] = v.Outcome
	}
	require(maps.Equal(counted, want), "the record counts %v, not %v", counted, want)
	require(got.Outcome == outcome && got.Agreement == agreement, "the record says %s, %s, not %s, %s", got.Outcome, got.Agreement, outcome, agreement)
	s.say("Every running honest node has one %s record: %s, %s, from %d of %d verdicts.", got.Status, outcome, agreement, len(counted), got.Validators)
	return *record
}

func now() chain.Time { return chain.At(time.Now()) }
