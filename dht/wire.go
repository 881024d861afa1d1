package dht

import (
	"errors"
	"fmt"
	"strings"

	pool "github.com/libp2p/go-buffer-pool"
	"github.com/libp2p/go-libp2p/core/peer"

	"example.org/valid/chain"
	"example.org/valid/chain/canon"
	"example.org/valid/p2p"
)

const protocolSuffix = "/hold/1"

// The calls of the hold protocol.
const (
	opPublish p2p.Op = 1 + iota // publishCall → publishReply
	opGet                       // a CID's 32 bytes → the value, or nothing
	opList                      // listCall → listReply
	opOffer                     // offerCall → offerReply
	opPing                      // anything → pingReply
)

const (
	// A batch or page ends at maxBatchItems, or once it has maxBatchSize bytes.
	maxBatchItems = 256
	maxBatchSize  = p2p.MaxRequestSize / 2
	maxItemBases  = 8
	maxReplySize  = p2p.MaxRequestSize
	// maxReasonSize bounds a refusal, which may quote what was refused.
	maxReasonSize = 300
)

// An Item is a value to hold under its CID, and under those of Bases that the
// rules give it.
type Item struct {
	Data  []byte       `msgpack:"data,omitempty"`
	Bases []chain.Hash `msgpack:"bases,omitempty"`
	// Watch asks the holder to publish to the sender what it has and gets under
	// the first of Bases, but for those in Has.
	Watch bool        `msgpack:"watch,omitempty"`
	Has   []chain.CID `msgpack:"has,omitempty"`
	// Patient says that no step waits on the receipt, so the holder may put off
	// its fsync a little, to share it.
	Patient bool `msgpack:"patient,omitempty"`
	// Told has the tags of peers that have the value from the sender, so the
	// holder need not pass it on to them.
	Told []byte `msgpack:"told,omitempty"`
	// From is who gave this node the value, for Forward.
	From peer.ID `msgpack:"-"`
	// Pulled says that this node asked for the value. Nobody is sent the receipt,
	// so it need not wait for the disk.
	Pulled bool `msgpack:"-"`
}

// A Receipt answers an Item. The zero Receipt says that it is on disk.
//
// A holder keeps nothing that it cannot check yet. It names what it lacks, and
// the sender, who has it, sends that along. So nobody can fill a holder with
// actions that wait.
type Receipt struct {
	// Refused says why the item was not taken.
	Refused string `msgpack:"refused,omitempty"`
	// Missing are values that the item refers to and the holder lacks.
	Missing []chain.CID `msgpack:"missing,omitempty"`
	// Needs is a basis whose values would let the holder check the item.
	Needs chain.Hash `msgpack:"needs,omitempty"`
	// Has are values under that basis which need not be sent.
	Has []chain.CID `msgpack:"has,omitempty"`
	// Invalid says that no holder could take it, which counts against the sender's rate.
	Invalid bool `msgpack:"-"`
}

// Refuse returns the receipt of an item that was not taken.
func Refuse(reason error) Receipt {
	return Receipt{Refused: strings.ToValidUTF8(fmt.Sprintf("%.*s", maxReasonSize, reason), "?")}
}

// A Position is a value's place under a basis. Sets are ordered by Rank, then CID.
type Position struct {
	Rank uint64    `msgpack:"rank"`
	CID  chain.CID `msgpack:"cid"`
}

type publishCall struct {
	Items []Item `msgpack:"items,omitempty"`
}

type publishReply struct {
	Receipts []Receipt `msgpack:"receipts,omitempty"`
}

type listCall struct {
	Basis chain.Hash `msgpack:"basis"`
	From  Position   `msgpack:"from"`
	// Digest is of the caller's own set. A holder with the same one says so,
	// and sends nothing.
	Digest chain.Hash `msgpack:"digest,omitempty"`
	// Watch asks the holder to publish new values under Basis to the caller.
	Watch bool `msgpack:"watch,omitempty"`
}

type listReply struct {
	Same   bool     `msgpack:"same,omitempty"`
	Values [][]byte `msgpack:"values,omitempty"`
	// Next is where the following page starts, if there is one.
	Next *Position `msgpack:"next,omitempty"`
}

// call makes one call to p. A peer that cannot be reached stops being a holder
// until it is met again.
func (d *DHT) call(p peer.ID, op p2p.Op, body []byte) ([]byte, error) {
	reply, err := d.client.Call(d.ctx, p, op, body, callTimeout)
	if unreachable(err) && d.ctx.Err() == nil {
		d.log.Debug("peer unreachable", "peer", p, "error", err)
		d.dropPeer(p)
	}
	return reply, err
}

func (d *DHT) callWith(p peer.ID, op p2p.Op, call, reply any) error {
	request := canon.MarshalWith(call, pool.Get)
	defer pool.Put(request)
	body, err := d.call(p, op, request)
	if err != nil {
		return err
	}
	if err := canon.UnmarshalShared(body, reply); err != nil {
		return p2p.Refusal(err.Error())
	}
	return nil
}

// unreachable tells a failure to reach a peer from a peer's refusal.
func unreachable(err error) bool { return err != nil && !isRefusal(err) }

func isRefusal(err error) bool {
	_, refused := errors.AsType[p2p.Refusal](err)
	return refused
}
