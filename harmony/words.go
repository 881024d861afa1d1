package harmony

import "slices"

// Outcomes lists every outcome, from least to most favourable.
func Outcomes() []Outcome { return slices.Clone(outcomes) }

// Tiers lists every tier.
func Tiers() []Tier { return slices.Clone(tiers) }

// Confidences lists every confidence level.
func Confidences() []Confidence { return slices.Clone(confidences) }

// HolderKinds lists every kind of a credential's holder.
func HolderKinds() []HolderKind { return slices.Clone(holderKinds) }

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
