package store

import "example.org/valid/chain"

// WithPrefix visits the values whose CIDs have a prefix, until visit returns
// false. The bytes are good only during the visit.
func (s *Store) WithPrefix(prefix chain.Prefix, visit func(chain.CID, []byte) bool) error {
	first := prefix.First()
	return s.scan(key(valueKey), first[:], func(c, data []byte) bool {
		return prefix.Matches(chain.CID(c)) && visit(chain.CID(c), data)
	})
}
