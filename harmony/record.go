package harmony

import (
	"fmt"
	"slices"

	"example.org/valid/chain"
	"example.org/valid/chain/canon"
)

// RecordVersion is the record format that this package reads and writes.
const RecordVersion = 1

// An Agreement says what share of a round's seats found the work Reproduced.
type Agreement string

// The agreement levels.
const (
	ExactMatch       Agreement = "ExactMatch"       // 90% of the seats or more
	WithinTolerance  Agreement = "WithinTolerance"  // 70% or more
	DirectionalMatch Agreement = "DirectionalMatch" // 50% or more
	Divergent        Agreement = "Divergent"
	NotAssessed      Agreement = "UnableToAssess" // when that is the outcome
)

// Agreements lists the levels that are on a scale, from lowest to highest.
func Agreements() []Agreement {
	return []Agreement{Divergent, DirectionalMatch, WithinTolerance, ExactMatch}
}

// ParseAgreement reads one of Agreements as ParseOutcome reads an outcome.
func ParseAgreement(s string) (Agreement, error) {
	return parseWord("agreement level", s, Agreements())
}

// AtLeast reports whether a is level or a higher one. NotAssessed is below all.
func (a Agreement) AtLeast(level Agreement) bool {
	return slices.Index(Agreements(), a) >= slices.Index(Agreements(), level)
}

// A Record is the HarmonyRecord: a pure function of a request and its
// verdicts. It has no author and no date.
type Record struct {
	Version    int        `json:"version"         msgpack:"version"`
	Request    chain.CID  `json:"request"         msgpack:"request"`
	DataHash   chain.Hash `json:"data_hash"       msgpack:"data_hash"`
	Lock       chain.Hash `json:"prml_lock,omitzero" msgpack:"prml_lock,omitempty"`
	Discipline Discipline `json:"discipline"      msgpack:"discipline"`
	Field      string     `json:"field,omitempty" msgpack:"field,omitempty"`
	Validators int        `json:"validators"      msgpack:"validators"`
	// Status is PhaseComplete or PhasePartial.
	Status  Phase   `json:"status"  msgpack:"status"`
	Outcome Outcome `json:"outcome" msgpack:"outcome"`
	// Tie says that a more favourable outcome had as many verdicts.
	Tie          bool              `json:"tie"                      msgpack:"tie"`
	Agreement    Agreement         `json:"agreement_level"          msgpack:"agreement_level"`
	Tally        Tally             `json:"tally"                    msgpack:"tally"`
	Participants []chain.Agent     `json:"participating_validators" msgpack:"participating_validators,omitempty"`
	Verdicts     []RecordedVerdict `json:"verdicts"                 msgpack:"verdicts,omitempty"`
	DurationSecs uint64            `json:"validation_duration_secs" msgpack:"validation_duration_secs"`
}

// A RecordedVerdict is what a record keeps of one verdict.
type RecordedVerdict struct {
	Validator      chain.Agent `json:"validator"       msgpack:"validator"`
	CommitmentHash chain.Hash  `json:"commitment_hash" msgpack:"commitment_hash"`
	Outcome        Outcome     `json:"outcome"         msgpack:"outcome"`
}

// A Tally counts verdicts by outcome.
type Tally struct {
	Reproduced          int `json:"Reproduced"          msgpack:"Reproduced"`
	PartiallyReproduced int `json:"PartiallyReproduced" msgpack:"PartiallyReproduced"`
	UnableToAssess      int `json:"UnableToAssess"      msgpack:"UnableToAssess"`
	FailedToReproduce   int `json:"FailedToReproduce"   msgpack:"FailedToReproduce"`
}

func (t *Tally) of(o Outcome) *int {
	switch o {
	case Reproduced:
		return &t.Reproduced
	case PartiallyReproduced:
		return &t.PartiallyReproduced
	case UnableToAssess:
		return &t.UnableToAssess
	default:
		return &t.FailedToReproduce
	}
}

// plurality returns the outcome with the most verdicts, the least favourable
// among equals.
func (t Tally) plurality() (winner Outcome, tie bool) {
	winner = outcomes[0]
	for _, o := range outcomes[1:] {
		if lead := *t.of(o) - *t.of(winner); lead > 0 {
			winner, tie = o, false
		} else if lead == 0 {
			tie = true
		}
	}
	return winner, tie
}

// decided reports whether the outcome would stand however missing more seats
// voted.
func (t Tally) decided(missing int) bool {
	winner, _ := t.plurality()
	for _, rival := range outcomes {
		worst := t
		*worst.of(rival) += missing
		if w, _ := worst.plurality(); w != winner {
			return false
		}
	}
	return true
}

// agreement is out of all the seats, so that leaving a verdict out can only
// lower it.
func agreement(outcome Outcome, reproduced, seats int) Agreement {
	switch {
	case outcome == UnableToAssess:
		return NotAssessed
	case 10*reproduced >= 9*seats:
		return ExactMatch
	case 10*reproduced >= 7*seats:
		return WithinTolerance
	case 10*reproduced >= 5*seats:
		return DirectionalMatch
	}
	return Divergent
}

// A Result is a record with the verdicts that it was derived from. It must not
// be modified.
type Result struct {
	Record *Record
	// Bytes is the record as it is stored, and CID names it.
	Bytes []byte
	CID   chain.CID
	// Verdicts are in the record's order, which is by validator.
	Verdicts []Verdict
}

// derive returns the record of these verdicts, or nil if they are too few to
// settle the outcome.
func (r *Round) derive(verdicts []Verdict) *Result {
	if !r.isMajority(len(verdicts)) {
		return nil
	}
	verdicts = slices.SortedFunc(slices.Values(verdicts), func(a, b Verdict) int { return a.Validator.Compare(b.Validator) })
	record := &Record{
		Version: RecordVersion, Request: r.request.CID, DataHash: r.terms.DataHash,
		Discipline: r.terms.Discipline, Field: r.terms.Field, Validators: r.terms.Validators,
		Status: PhaseComplete,
	}
	if claim := r.terms.Claim; claim != nil {
		record.Lock = claim.Lock
	}
	for _, v := range verdicts {
		*record.Tally.of(v.Outcome)++
		record.Participants = append(record.Participants, v.Validator)
		record.Verdicts = append(record.Verdicts, RecordedVerdict{v.Validator, v.Opening.Hash(), v.Outcome})
		record.DurationSecs = max(record.DurationSecs, v.TimeSpentSecs)
	}
	if missing := record.Validators - len(verdicts); missing > 0 {
		if !record.Tally.decided(missing) {
			return nil
		}
		record.Status = PhasePartial
	}
	record.Outcome, record.Tie = record.Tally.plurality()
	record.Agreement = agreement(record.Outcome, record.Tally.Reproduced, record.Validators)
	data := canon.Marshal(record)
	return &Result{Record: record, Bytes: data, CID: chain.Sum(data), Verdicts: verdicts}
}

// IsRecord tells a record's bytes, a map of at most 15 keys, from an action's, an array.
func IsRecord(data []byte) bool { return len(data) > 0 && data[0]&0xf0 == 0x80 }

// DecodeRecord reads a record. That it is well formed says nothing of whether
// it is true: Round.Confirm does.
func DecodeRecord(data []byte) (*Record, error) {
	if len(data) > chain.MaxActionSize {
		return nil, fmt.Errorf("a record of %d bytes is over the limit of %d", len(data), chain.MaxActionSize)
	}
	record := new(Record)
	if err := canon.Unmarshal(data, record); err != nil {
		return nil, fmt.Errorf("not a record: %w", err)
	}
	if record.Version != RecordVersion {
		return nil, fmt.Errorf("the record has format version %d, and this release reads only %d", record.Version, RecordVersion)
	}
	return record, nil
}
