package harmony

// A TimeLock stands in for the beacon's cryptography.
type TimeLock interface {
	Lock(round uint64, secret []byte) ([]byte, error)
	Verify(round uint64, signature []byte) error
	Open(signature, locked []byte) ([]byte, error)
}

type standIn struct{ TimeLock }

func (s standIn) lock(round uint64, secret []byte) ([]byte, error) { return s.Lock(round, secret) }

func (s standIn) verify(round uint64, signature []byte) error { return s.Verify(round, signature) }

func (s standIn) open(signature, locked []byte) ([]byte, error) { return s.Open(signature, locked) }

// WithTimeLock returns the same rules with another time lock.
func (n *Rules) WithTimeLock(lock TimeLock) *Rules {
	rules := *n
	rules.timeLock = standIn{lock}
	return &rules
}

// CountedVerdicts yields every panel's verdicts, even those too few for a record.
func (r *Round) CountedVerdicts(yield func(*Verdict) bool) {
	for _, c := range r.counts() {
		for i := range c.verdicts {
			if !yield(&c.verdicts[i]) {
				return
			}
		}
	}
}
