package harmony

import (
	"cmp"
	"slices"
)

const (
	// A proof's fields other than its lists take under proofOverhead bytes, and
	// each value's header at most valueOverhead.
	proofOverhead, valueOverhead = 1024, 5
	maxProofValues               = 16 << 10
)

// A Relevance says how much an auditor of one round needs to see an action.
// The lower comes first, so that what is free to make buries nothing above it.
type Relevance int

const (
	offenceInRound Relevance = iota
	otherCharge
	ownAttempt
	strangersAttempt
	otherLock
	otherWork
)

// RelevanceTo ranks a warrant, a revocation, a registration or another request.
func (a *Action) RelevanceTo(request *Action) Relevance {
	switch kin := Kin(request, a); {
	case a.Kind == KindWarrant && a.Body.(*Warrant).IsOf(request.CID):
		return offenceInRound
	case a.Kind == KindWarrant || a.Kind == KindRevocation:
		return otherCharge
	case kin.SameWork() && kin.Researcher:
		return ownAttempt
	case kin.SameWork():
		return strangersAttempt
	case a.Kind == KindRegistration:
		return otherLock
	}
	return otherWork
}

// An attachment is a related action or, if it has a file, a request's round.
type attachment struct {
	*Action
	file      []byte
	relevance Relevance
}

// Attach adds context to the proof, the most relevant first, for as long as the
// file stays within its limits. A round that does not fit leaves its request.
// Every proof must have come from Round.Proof.
func (p *Proof) Attach(related []*Action, others []*Proof) {
	room := p.room()
	add := func(list *[][]byte, data []byte) bool {
		fits := len(data)+valueOverhead <= room && p.values() < maxProofValues
		if fits {
			*list, room = append(*list, data), room-len(data)-valueOverhead
		}
		return fits
	}
	// One charge says as much as any number of its kind, so the others go last.
	charged := map[Filing]bool{}
	var repeats []*Action
	for _, a := range p.byRelevance(related, others) {
		filing, isCharge := a.ChargeFiling()
		switch {
		case isCharge && charged[filing]:
			repeats = append(repeats, a.Action)
		case a.file == nil || !add(&p.Others, a.file):
			charged[filing] = add(&p.Related, a.Bytes)
		}
	}
	for _, a := range repeats {
		add(&p.Related, a.Bytes)
	}
}

// byRelevance has, among equals, rounds before bare requests, and short rounds
// first so that a padded one crowds out no other.
func (p *Proof) byRelevance(related []*Action, others []*Proof) []attachment {
	all := make([]attachment, 0, len(others)+len(related))
	for _, other := range others {
		all = append(all, attachment{other.request, other.Encode(), other.request.RelevanceTo(p.request)})
	}
	slices.SortStableFunc(all, func(a, b attachment) int { return cmp.Compare(len(a.file), len(b.file)) })
	for _, a := range related {
		all = append(all, attachment{a, nil, a.RelevanceTo(p.request)})
	}
	slices.SortStableFunc(all, func(a, b attachment) int { return cmp.Compare(a.relevance, b.relevance) })
	return all
}

// Full reports whether the proof is so near a limit that Attach may have left
// an action out.
func (p *Proof) Full() bool {
	return p.room() < maxUnsignedSize+valueOverhead || p.values() >= maxProofValues
}

func (p *Proof) values() int { return len(p.Actions) + len(p.Related) + len(p.Others) }

func (p *Proof) room() int {
	room := MaxProofSize - proofOverhead - len(p.Record)
	for _, list := range [][][]byte{p.Actions, p.Related, p.Others} {
		for _, value := range list {
			room -= len(value) + valueOverhead
		}
	}
	return room
}
