package store

import (
	"errors"
	"slices"

	"github.com/cockroachdb/pebble/v2"

	"example.org/valid/chain"
	"example.org/valid/dht"
	"example.org/valid/harmony"
)

// A Shelf is one list of the catalogue: a discipline's requests, or those of
// them that have a record with an outcome.
type Shelf struct {
	Discipline harmony.Discipline
	Outcome    harmony.Outcome
}

// A Card lists a request on a shelf, by its date.
type Card struct {
	Shelf
	At dht.Position
}

// CardOf returns the card that comes with a request, or, given an outcome, with
// its record. Other actions have none.
func CardOf(a *harmony.Action, outcome harmony.Outcome) *Card {
	terms, isRequest := a.Body.(*harmony.Request)
	if !isRequest {
		return nil
	}
	return &Card{Shelf{terms.Discipline, outcome}, dht.Position{Rank: uint64(a.Time), CID: a.CID}}
}

const shelfSize = 8

// prefix names the shelf by a hash, so that a new word moves no other's cards.
func (s Shelf) prefix() []byte {
	name := chain.Sum([]byte(string(s.Discipline) + "/" + string(s.Outcome)))
	return key(cardKey, name[:shelfSize])
}

func (c *Card) key() []byte { return slices.Concat(c.prefix(), number(c.At.Rank), c.At.CID[:]) }

// Shelved returns up to limit of a shelf's requests from before a position, the latest first.
func (s *Store) Shelved(shelf Shelf, before dht.Position, limit int) ([]dht.Position, error) {
	return s.backward(shelf.prefix(), 0, before, limit)
}

// Filed is Shelved for the actions under a basis.
func (s *Store) Filed(basis chain.Hash, before dht.Position, limit int) ([]dht.Position, error) {
	return s.backward(under(basis), 0, before, limit)
}

func (s *Store) backward(prefix []byte, start uint64, before dht.Position, limit int) (positions []dht.Position, err error) {
	it, err := s.db.NewIter(&pebble.IterOptions{
		LowerBound: slices.Concat(prefix, number(start)),
		UpperBound: slices.Concat(prefix, number(before.Rank), before.CID[:]),
	})
	if err != nil {
		return nil, err
	}
	for more := it.Last(); more && len(positions) < limit; more = it.Prev() {
		positions = append(positions, position(it.Key()[len(prefix):]))
	}
	return positions, Explain(it.Close())
}

// expectCard checks that a request or a record is in the catalogue.
func (c *checker) expectCard(request *harmony.Action, outcome harmony.Outcome) error {
	if card := CardOf(request, outcome); card != nil {
		return c.expect(card.key(), "it is not in the catalogue")
	}
	return nil
}

func (c *checker) checkCard(rest, _ []byte) error {
	cid := position(rest[shelfSize:]).CID
	request, err := c.action(cid)
	if err != nil {
		return about(err, "the catalogue's entry for %s", cid)
	}
	outcomes := []harmony.Outcome{""}
	records, err := c.store.Records(cid)
	for _, name := range records {
		data, _ := c.value(name) // checkRecordListing reports one that cannot be read
		if record, _ := harmony.DecodeRecord(data); record != nil {
			outcomes = append(outcomes, record.Outcome)
		}
	}
	if !slices.ContainsFunc(outcomes, func(outcome harmony.Outcome) bool {
		card := CardOf(request, outcome)
		return card != nil && slices.Equal(card.key()[1:], rest)
	}) {
		err = errors.Join(err, errMisplaced)
	}
	return about(err, "the catalogue's entry for %s", cid)
}
