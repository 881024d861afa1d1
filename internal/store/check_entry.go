package store

import (
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"fmt"
	"slices"

	"example.org/valid/chain"
	"example.org/valid/chain/canon"
	"example.org/valid/dht"
	"example.org/valid/harmony"
)

const (
	hashSize     = len(chain.Hash{})
	positionSize = 8 + cidSize
)

// ReturnedBasis lists, in a node's store alone, those of its own actions in a
// round that a peer has sent it.
func ReturnedBasis(request chain.CID) chain.Hash {
	return sha256.Sum256(append([]byte("valid/returned\x00"), request[:]...))
}

// entryChecks has, for each kind of key, the length of the rest of the key and
// what must hold of the entry.
var entryChecks = map[byte]struct {
	keySize int
	check   func(c *checker, key, value []byte) error
}{
	valueKey:      {cidSize, (*checker).checkValue},
	filingKey:     {len(dht.Point{}) + positionSize, (*checker).checkFiling},
	outboxKey:     {8, (*checker).checkOutgoing},
	sealKey:       {cidSize, (*checker).checkSeal},
	recordKey:     {2 * cidSize, (*checker).checkRecordListing},
	cardKey:       {shelfSize + positionSize, (*checker).checkCard},
	followKey:     {cidSize, (*checker).checkFollowed},
	submissionKey: {hashSize, (*checker).checkSubmission},
	usageKey:      {len(chain.Agent{}), (*checker).checkUsage},
	// An address that cannot be read is skipped, and checkTotals has the counters.
	peersKey:  {},
	ticketKey: {},
}

func (c *checker) checkEntry(key, value []byte) error {
	if len(key) > 0 {
		switch kind, known := entryChecks[key[0]]; {
		case !known || len(key) != 1+kind.keySize:
		case kind.check == nil:
			return nil
		default:
			return kind.check(c, key[1:], value)
		}
	}
	return fmt.Errorf("the key %.40x is of no known kind", key)
}

func (c *checker) checkValue(name, data []byte) error {
	c.Values++
	author, err := c.checkContent(chain.CID(name), data)
	c.usage[author] += uint64(len(data)) + indexSize
	c.total += uint64(len(data)) + indexSize
	return about(err, "value %s", chain.CID(name))
}

func (c *checker) checkContent(cid chain.CID, data []byte) (author chain.Agent, err error) {
	if chain.Sum(data) != cid {
		if a, err := chain.Decode(data); err == nil {
			author = a.Author
		}
		return author, errors.New("its bytes do not match its CID")
	}
	listed := c.expect(slotKey(dht.Slot{Position: dht.Position{CID: cid}}), "it is not listed under its CID")
	if harmony.IsRecord(data) {
		record, err := harmony.DecodeRecord(data)
		if err == nil {
			err = c.expect(key(recordKey, record.Request[:], cid[:]), "it is not listed among its round's records")
			// A request that cannot be read is reported in its own right.
			if request, _ := c.action(record.Request); request != nil {
				err = errors.Join(err, c.expectCard(request, record.Outcome))
			}
		}
		return author, errors.Join(listed, err)
	}
	a, err := c.rules.Parse(data)
	if err != nil {
		return author, err
	}
	if a.Author == c.agent {
		err = c.checkOwn(a)
	}
	return a.Author, errors.Join(listed, err, c.expectCard(a, ""))
}

// checkOwn looks for what keeps the node from forking its chain or losing a verdict.
func (c *checker) checkOwn(a *harmony.Action) error {
	// A credential may be here only because the node was given it.
	if a.Kind != harmony.KindCredential {
		if err := c.expect(under(harmony.AgentBasis(c.agent), number(a.Seq), a.CID[:]), "it is missing from this node's chain"); err != nil {
			return err
		}
	}
	// An action that came back from a peer after a restore comes without its seal.
	if sealedHash(a).IsZero() || c.expect(under(ReturnedBasis(a.Round), number(0), a.CID[:]), "") == nil {
		return nil
	}
	return c.expect(key(sealKey, a.Round[:]), "what it sealed is missing")
}

// sealedHash returns the hash of what an action seals, or zero.
func sealedHash(a *harmony.Action) chain.Hash {
	switch body := a.Body.(type) {
	case *harmony.Commitment:
		return body.Hash
	case *harmony.Request:
		return body.SealedRun
	}
	return chain.Hash{}
}

func (c *checker) checkFiling(key, value []byte) error {
	slot := dht.Slot{Position: position(key[len(dht.Point{}):])}
	err := errMalformed
	switch len(value) {
	case 8:
		_, err = c.value(slot.CID)
	case 8 + 1: // private, so its basis is not stated
		_, err = c.action(slot.CID)
		return about(errors.Join(err, c.checkTicket(value)), "a private index entry of %s", slot.CID)
	case 8 + hashSize:
		var a *harmony.Action
		slot.Basis = chain.Hash(value[8:])
		if a, err = c.action(slot.CID); err == nil && !slices.Contains(a.Filings(), harmony.Filing{Basis: slot.Basis, Rank: slot.Rank}) {
			err = errMisplaced
		}
	}
	if err == nil && (slot.Point() != dht.Point(key) || slot.Basis.IsZero() && slot.Rank != 0) {
		err = errMisplaced
	}
	if err == nil {
		err = c.checkTicket(value)
	}
	return about(err, "an index entry of %s", slot.CID)
}

var (
	errMalformed = errors.New("it is malformed")
	errMisplaced = errors.New("the value does not belong there")
)

func (c *checker) checkTicket(ticket []byte) error {
	if binary.BigEndian.Uint64(ticket) > c.store.ticket {
		return errors.New("its ticket is later than the last one given out")
	}
	return nil
}

func (c *checker) checkOutgoing(ticket, row []byte) error {
	if len(row) < cidSize || (len(row)-cidSize)%hashSize != 0 {
		return about(errMalformed, "an outbox entry")
	}
	cid := chain.CID(row)
	_, err := c.value(cid)
	if bases := row[cidSize:]; err == nil && len(bases) > 0 {
		var a *harmony.Action
		a, err = c.action(cid)
		for basis := range slices.Chunk(bases, hashSize) {
			if err == nil && !slices.ContainsFunc(a.Filings(), func(f harmony.Filing) bool { return bytes.Equal(f.Basis[:], basis) }) {
				err = errMisplaced
			}
		}
	}
	return about(errors.Join(err, c.checkTicket(ticket)), "the outbox entry of %s", cid)
}

// checkSeal passes on no error about the opening, which could quote the verdict.
func (c *checker) checkSeal(key, data []byte) error {
	c.Seals++
	request := chain.CID(key)
	var opening harmony.Opening
	if canon.Unmarshal(data, &opening) != nil {
		return about(errMalformed, "the seal for %s", request)
	}
	var sealer *harmony.Action
	err := c.scan(harmony.RoundBasis(request), func(_ dht.Position, a *harmony.Action) bool {
		if a.Author == c.agent && sealedHash(a) == opening.Hash() {
			sealer = a
		}
		return sealer == nil
	})
	if err == nil && sealer == nil {
		err = errors.New("it opens no commitment or request of this node's")
	} else if err == nil && sealer.Kind == harmony.KindCommitment {
		if _, unreadable := opening.Read(); unreadable != nil {
			err = errors.New("its report or bundle is not the one that was sealed")
		}
	}
	return about(err, "the seal for %s", request)
}

func (c *checker) checkRecordListing(key, _ []byte) error {
	request, cid := chain.CID(key), chain.CID(key[cidSize:])
	data, err := c.value(cid)
	if err == nil {
		if record, _ := harmony.DecodeRecord(data); record == nil || record.Request != request {
			err = errMisplaced
		}
	}
	return about(err, "the listing of %s among the records of %s", cid, request)
}

func (c *checker) checkFollowed(request, _ []byte) error {
	return about(c.checkRequest(chain.CID(request)), "the followed round %s", chain.CID(request))
}

func (c *checker) checkSubmission(_, request []byte) error {
	if len(request) != cidSize {
		return about(errMalformed, "a submission")
	}
	return about(c.checkRequest(chain.CID(request)), "the submission of %s", chain.CID(request))
}

func (c *checker) checkRequest(cid chain.CID) error {
	a, err := c.action(cid)
	if err == nil && a.Kind != harmony.KindRequest {
		return errMisplaced
	}
	return err
}

func (c *checker) checkUsage(key, counter []byte) error {
	author := chain.Agent(key)
	size := c.usage[author]
	delete(c.usage, author)
	if !bytes.Equal(counter, number(size)) {
		return fmt.Errorf("the size counter of %s is wrong: its values take %d bytes", author, size)
	}
	return nil
}

// value leaves it to checkValue to compare the bytes with the CID.
func (c *checker) value(cid chain.CID) ([]byte, error) {
	data, err := c.store.get(key(valueKey, cid[:]))
	if err == nil && data == nil {
		err = errors.New("the value is missing")
	}
	return data, err
}

func (c *checker) action(cid chain.CID) (*harmony.Action, error) {
	data, err := c.value(cid)
	if err != nil {
		return nil, err
	}
	return c.rules.Decode(data)
}

func (c *checker) expect(key []byte, otherwise string) error {
	value, err := c.store.get(key)
	if err == nil && value == nil {
		err = errors.New(otherwise)
	}
	return err
}

func about(err error, format string, args ...any) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s: %w", fmt.Sprintf(format, args...), err)
}
