package harmony

import (
	"errors"
	"fmt"

	"example.org/valid/chain"
	"example.org/valid/chain/canon"
)

// A Disclosure opens the researcher's sealed run, and names the Closes that
// allowed it to. It is for the audit: no count or record depends on it.
type Disclosure struct {
	Request chain.CID   `msgpack:"request"`
	Closes  []chain.CID `msgpack:"closes,omitempty"`
	Run     []byte      `msgpack:"run,omitempty"`
	Nonce   []byte      `msgpack:"nonce,omitempty"`
	Bundle  []byte      `msgpack:"bundle,omitempty"`
}

// Kind implements Entry.
func (*Disclosure) Kind() chain.Kind    { return KindDisclosure }
func (e *Disclosure) refs() []chain.CID { return append([]chain.CID{e.Request}, e.Closes...) }

func (e *Disclosure) check() error {
	_, err := e.read()
	return errors.Join(err, checkCount("closes", len(e.Closes)))
}

func (e *Disclosure) read() (*Run, error) {
	if len(e.Nonce) != NonceSize {
		return nil, fmt.Errorf("the nonce has %d bytes, not %d", len(e.Nonce), NonceSize)
	}
	run := new(Run)
	if err := canon.Unmarshal(e.Run, run); err != nil {
		return nil, fmt.Errorf("the run: %w", err)
	}
	return run, run.checkBeside(e.Bundle)
}

func (r *Round) judgeDisclosure(e *evidence, d *Disclosure, closes []*evidence) error {
	switch {
	case e.Author != r.request.Author:
		return errors.New("only the researcher opens the request's run")
	case Opening{Attestation: d.Run, Nonce: d.Nonce}.Hash() != r.terms.SealedRun:
		return errors.New("it is not the run that the request sealed")
	}
	return r.checkWindow(closes)
}

func (r *Round) owesDisclosure(me Actor) bool {
	return me.Agent == r.request.Author && me.Sealed != nil && len(r.byKind[KindDisclosure]) == 0 && r.WindowOpen()
}

func (r *Round) disclosure(sealed *Opening) *Disclosure {
	return &Disclosure{
		Request: r.request.CID, Closes: r.window(r.byKind[KindClose]),
		Run: sealed.Attestation, Nonce: sealed.Nonce, Bundle: sealed.Bundle,
	}
}

// ResearcherRun returns the researcher's run, and its bundle if that came with
// it. The run is nil if there is none, or while it is sealed.
func (r *Round) ResearcherRun() (run *Run, canonical []byte) {
	run, canonical = r.terms.Run, r.terms.Bundle
	for _, e := range r.byKind[KindDisclosure] {
		if d := e.Body.(*Disclosure); canonical == nil {
			run, _ = d.read() // which passed when the action was read
			canonical = d.Bundle
		}
	}
	return run, canonical
}
