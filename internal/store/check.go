package store

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/cockroachdb/pebble/v2"

	"example.org/valid/chain"
	"example.org/valid/dht"
	"example.org/valid/harmony"
	"example.org/valid/internal/fault"
)

// Remedy is what to do about a damaged store.
const Remedy = "Stop the daemon and keep its directory. Then `valid restore` a backup into a new --dir, " +
	"or, with no backup, `valid key export` here and `valid key import` there. The node takes its chain and its rounds back from its peers"

const maxDamageListed = 100

// A Report is what a check of a store found.
type Report struct {
	// Entries counts everything read, Values the actions and records among it.
	Entries int `json:"entries"`
	Values  int `json:"values"`
	Seals   int `json:"seals"`
	// Damaged counts the faults, and Damage describes the first hundred.
	Damaged int      `json:"damaged"`
	Damage  []string `json:"damage"`
	Chain   OwnChain `json:"chain"`
}

// OwnChain is the node's chain as its store has it. A fork or a gap is no fault
// of the store's.
type OwnChain struct {
	Agent  chain.Agent `json:"agent"`
	Length uint64      `json:"length"`
	Head   *chain.CID  `json:"head"`
	Fork   string      `json:"fork,omitempty"`
	Gap    string      `json:"gap,omitempty"`
}

// Err is nil for a sound store, and otherwise says what is damaged.
func (r Report) Err() error {
	if r.Damaged == 0 {
		return nil
	}
	list := strings.Join(r.Damage, "\n  ")
	if more := r.Damaged - len(r.Damage); more > 0 {
		list += fmt.Sprintf("\n  and %d more", more)
	}
	return fault.Tampered.Errorf("the store is damaged:\n  %s", list)
}

func (r *Report) note(damage string) {
	if r.Damaged++; len(r.Damage) < maxDamageListed {
		r.Damage = append(r.Damage, strings.TrimSuffix(damage, ". "+Remedy))
	}
}

// Check reads the whole of agent's store in dir, which must not be open, and
// changes nothing. Damage goes in the report: an error means that it could not
// look. Its memory grows only with the number of authors.
func Check(ctx context.Context, dir string, network harmony.Network, agent chain.Agent) (Report, error) {
	c := &checker{ctx: ctx, agent: agent, usage: map[chain.Agent]uint64{}}
	c.Damage, c.Chain.Agent = []string{}, agent
	var err error
	if c.rules, err = harmony.NewRules(network); err != nil {
		return c.Report, err
	}
	if c.store, err = OpenReadOnly(dir); errors.Is(err, ErrFailed) || fault.Of(err) == fault.Tampered {
		c.note(err.Error())
		return c.Report, nil
	} else if err != nil {
		return c.Report, err
	}
	err = c.store.halt.run(c.checkAll)
	if errors.Is(errors.Join(err, c.store.Close()), ErrFailed) {
		// The checker may still be running, so its report is not to be read.
		return Report{Damaged: 1, Damage: []string{c.store.Failure().Error()}, Chain: OwnChain{Agent: agent}}, nil
	}
	return c.Report, err
}

// Check checks a checkpoint of an open store, so that it reads the disk and not the cache.
func (s *Store) Check(ctx context.Context, network harmony.Network, agent chain.Agent) (report Report, err error) {
	err = s.WithCheckpoint(func(dir string) error {
		report, err = Check(ctx, dir, network, agent)
		for i, damage := range report.Damage {
			report.Damage[i] = strings.ReplaceAll(damage, dir, s.halt.dir)
		}
		return err
	})
	return report, err
}

type checker struct {
	Report
	ctx   context.Context
	store *Store
	rules *harmony.Rules
	agent chain.Agent
	// usage is what each author's values take, until its counter is met.
	usage map[chain.Agent]uint64
	total uint64
}

func (c *checker) checkAll() error {
	err := c.store.readCounters()
	// Values go first, since the counters are checked against their sizes.
	for _, bounds := range []*pebble.IterOptions{within(key(valueKey)), {UpperBound: key(valueKey)}, {LowerBound: key(valueKey + 1)}} {
		if err == nil {
			err = c.checkEntries(bounds)
		}
	}
	if err == nil {
		c.checkTotals()
		err = c.walkChain()
	}
	if err != nil && c.ctx.Err() == nil {
		c.note("the rest cannot be read: " + describe(err))
	}
	return c.ctx.Err()
}

func (c *checker) checkEntries(bounds *pebble.IterOptions) error {
	it, err := c.store.db.NewIter(bounds)
	if err != nil {
		return err
	}
	for ok := it.First(); ok && c.ctx.Err() == nil; ok = it.Next() {
		value, err := it.ValueAndErr()
		if err == nil {
			err = c.checkEntry(it.Key(), value)
		}
		if pebble.IsCorruptionError(err) || fault.Of(err) == fault.Tampered {
			_ = it.Close()
			return err
		}
		if c.Entries++; err != nil {
			c.note(err.Error())
		}
	}
	return errors.Join(it.Close(), c.ctx.Err())
}

// Explain rewords an error that comes of a damaged file, and says what to do.
func Explain(err error) error {
	if pebble.ExtractDataCorruptionInfo(err) == nil {
		return err
	}
	return fault.Tampered.Errorf("%s. %s", describe(err), Remedy)
}

func describe(err error) string {
	if info := pebble.ExtractDataCorruptionInfo(err); info != nil {
		return fmt.Sprintf("%s is damaged (%v)", info.Path, info.Details)
	}
	return strings.TrimSuffix(err.Error(), ". "+Remedy)
}

func (c *checker) checkTotals() {
	for author, size := range c.usage {
		c.note(fmt.Sprintf("the size counter of %s is missing, and its values take %d bytes", author, size))
	}
	if c.total != c.store.size {
		c.note(fmt.Sprintf("the size counter says %d bytes, and the values take %d", c.store.size, c.total))
	}
}

func (c *checker) walkChain() error {
	walk := chain.Walk{Agent: c.agent}
	err := c.scan(harmony.AgentBasis(c.agent), func(at dht.Position, a *harmony.Action) bool {
		if at.Rank >= harmony.RequestsRank {
			return false
		}
		if err := walk.Step(a.Action); errors.Is(err, chain.ErrFork) && c.Chain.Fork == "" {
			c.Chain.Fork = err.Error()
		}
		c.Chain.Length, c.Chain.Head = a.Seq+1, &a.CID
		return true
	})
	if _, gap := walk.End(); gap != nil {
		c.Chain.Gap = gap.Error()
	}
	return err
}

// scan visits the readable actions under a basis. The others are reported by their own entries.
func (c *checker) scan(basis chain.Hash, visit func(dht.Position, *harmony.Action) bool) error {
	return c.store.scan(under(basis), nil, func(rest, _ []byte) bool {
		if len(rest) != positionSize {
			return true
		}
		a, err := c.action(position(rest).CID)
		return err != nil || visit(position(rest), a)
	})
}
