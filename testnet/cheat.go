package testnet

import (
	"crypto/rand"

	"example.org/valid/chain"
	"example.org/valid/harmony"
)

// A cheat is a key that signs whatever it likes, and speaks through a rogue peer.
type cheat struct {
	*rogue
	key   chain.Key
	agent chain.Agent
	// head is what its next action follows, or nil.
	head *harmony.Action
	// grant is what seated it in the round being played.
	grant chain.CID
}

// A secret is a commitment with the opening that its author keeps.
type secret struct {
	commitment chain.CID
	opening    harmony.Opening
}

func (s *stage) startCheat() *cheat {
	key := chain.NewKey()
	return s.startRogue(key).recruit(key, "the cheat")
}

// recruit returns one more key that speaks through the same peer.
func (r *rogue) recruit(key chain.Key, name string) *cheat {
	r.stage.introduce(key.Agent(), name)
	return &cheat{rogue: r, key: key, agent: key.Agent()}
}

func (c *cheat) sign(e harmony.Entry) *harmony.Action { return c.signAt(now(), e) }

func (c *cheat) signAt(date chain.Time, e harmony.Entry) *harmony.Action {
	h := chain.Header{Network: c.stage.rules.ID(), Time: date, Kind: e.Kind()}
	if c.head != nil {
		h.Seq, h.Prev = c.head.Seq+1, c.head.CID
	}
	c.head = must(c.stage.rules.Read(must(chain.Sign(c.key, h, harmony.Encode(e)))))
	return c.head
}

// act signs an entry that the holders must take.
func (c *cheat) act(e harmony.Entry) chain.CID { return c.publish(c.sign(e)) }

// open starts a round with the cheat as its researcher.
func (c *cheat) open(seats int, panel ...chain.Agent) {
	c.stage.request = c.act(&harmony.Request{
		DataHash: attackedDeposit, URL: depositURL, Validators: seats, Panel: panel,
		Tier: harmony.Basic, Discipline: harmony.OtherDiscipline,
		CommitBy: now().Add(noHurry.commit), RevealBy: now().Add(noHurry.reveal),
	})
	c.stage.say("request %s", c.stage.request)
}

// offer joins the round, which seats the cheat if the request names it.
func (c *cheat) offer() chain.CID {
	c.follow()
	c.grant = c.act(&harmony.Offer{Request: c.stage.request})
	return c.grant
}

func (c *cheat) seat(index int, offer chain.CID) chain.CID {
	return c.act(&harmony.Seat{Request: c.stage.request, Index: index, Offer: offer})
}

func (c *cheat) seal(outcome harmony.Outcome) harmony.Opening {
	var nonce [harmony.NonceSize]byte
	rand.Read(nonce[:])
	return must(harmony.Seal(harmony.Attestation{Request: c.stage.request, Validator: c.agent, Outcome: outcome}, nil, nonce))
}

func (c *cheat) commitment(hash chain.Hash, escrow []byte) *harmony.Commitment {
	return &harmony.Commitment{Request: c.stage.request, Grant: c.grant, Hash: hash, Escrow: escrow}
}

func (c *cheat) escrow(o harmony.Opening) []byte { return must(c.stage.rules.Escrow(c.terms(), o)) }

func (c *cheat) commit(outcome harmony.Outcome) secret { return c.commitAt(now(), outcome) }

func (c *cheat) commitAt(date chain.Time, outcome harmony.Outcome) secret {
	o := c.seal(outcome)
	commitment := c.publish(c.signAt(date, c.commitment(o.Hash(), c.escrow(o))))
	c.stage.say("%s seals %s", c.stage.names[c.agent], outcome)
	return secret{commitment, o}
}

// closing cites commitments, which must be in seat order.
func (c *cheat) closing(cites ...chain.CID) *harmony.Close {
	return &harmony.Close{Request: c.stage.request, Grant: c.grant, Cites: cites}
}

func (c *cheat) reveal(s secret, closes ...chain.CID) *harmony.Reveal {
	return &harmony.Reveal{Request: c.stage.request, Commitment: s.commitment, Closes: closes, Opening: s.opening}
}
