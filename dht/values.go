package dht

import (
	"context"
	"errors"
	"strings"

	"github.com/ipfs/go-datastore"
	recordpb "github.com/libp2p/go-libp2p-record/pb"
	"github.com/multiformats/go-base32"
	"google.golang.org/protobuf/proto"

	"example.org/valid/chain"
)

const keyPrefix = "/valid/"

// Key returns the Kademlia key of a value.
func Key(c chain.CID) string { return keyPrefix + c.String() }

func parseKey(key string) (chain.CID, error) {
	name, ok := strings.CutPrefix(key, keyPrefix)
	if !ok {
		return chain.CID{}, errors.New("the key does not start with " + keyPrefix)
	}
	return chain.ParseCID(name)
}

// Validator is the record validator for a Kademlia client of the network.
type Validator struct{}

// Validate checks that value is what key names.
func (Validator) Validate(key string, value []byte) error {
	c, err := parseKey(key)
	if err == nil && chain.Sum(value) != c {
		err = errors.New("the value does not match its CID")
	}
	return err
}

// Select picks the first value, since all valid ones are the same.
func (Validator) Select(string, [][]byte) (int, error) { return 0, nil }

// values serves Kademlia's GetValue from the ledger. It takes no PutValue,
// which would bypass the rules.
type values struct {
	datastore.NullDatastore
	dht *DHT
}

func (v *values) Get(_ context.Context, dsKey datastore.Key) ([]byte, error) {
	// kad-dht files a record under "/<namespace>/<base32 of its key>".
	key, _ := base32.RawStdEncoding.DecodeString(dsKey.BaseNamespace())
	c, err := parseKey(string(key))
	if err != nil {
		return nil, datastore.ErrNotFound
	}
	var value []byte
	v.dht.unlessClosing(func() { value, err = v.dht.ledger.Get(c) })
	if err != nil {
		return nil, err
	}
	if value == nil {
		return nil, datastore.ErrNotFound
	}
	return proto.Marshal(&recordpb.Record{Key: key, Value: value})
}

func (*values) Put(context.Context, datastore.Key, []byte) error {
	return errors.New("values are published over the hold protocol")
}
