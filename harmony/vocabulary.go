package harmony

import (
	"fmt"
	"slices"
	"strings"
)

// An Outcome is what a validator found.
type Outcome string

// The outcomes.
const (
	Reproduced          Outcome = "Reproduced"
	PartiallyReproduced Outcome = "PartiallyReproduced"
	UnableToAssess      Outcome = "UnableToAssess"
	FailedToReproduce   Outcome = "FailedToReproduce"
)

// outcomes runs from least to most favourable, the order that settles ties.
var outcomes = []Outcome{FailedToReproduce, UnableToAssess, PartiallyReproduced, Reproduced}

// Outcomes lists every outcome, from least to most favourable.
func Outcomes() []Outcome { return slices.Clone(outcomes) }

// A Discipline is the field that a request belongs to.
type Discipline string

// The disciplines.
const (
	ComputationalBiology Discipline = "ComputationalBiology"
	ClimateScience       Discipline = "ClimateScience"
	SocialScience        Discipline = "SocialScience"
	Economics            Discipline = "Economics"
	Psychology           Discipline = "Psychology"
	Neuroscience         Discipline = "Neuroscience"
	MachineLearning      Discipline = "MachineLearning"
	OtherDiscipline      Discipline = "Other"
)

// Disciplines lists every discipline.
func Disciplines() []Discipline {
	return []Discipline{
		ComputationalBiology, ClimateScience, SocialScience, Economics,
		Psychology, Neuroscience, MachineLearning, OtherDiscipline,
	}
}

// A Tier labels how thorough a validation is asked to be. No rule reads it.
type Tier string

// The tiers.
const (
	Basic         Tier = "Basic"
	Enhanced      Tier = "Enhanced"
	Comprehensive Tier = "Comprehensive"
)

var tiers = []Tier{Basic, Enhanced, Comprehensive}

// Tiers lists every tier.
func Tiers() []Tier { return slices.Clone(tiers) }

// Confidence is how sure a validator says it is.
type Confidence string

// The confidence levels.
const (
	High   Confidence = "High"
	Medium Confidence = "Medium"
	Low    Confidence = "Low"
)

var confidences = []Confidence{High, Medium, Low}

// Confidences lists every confidence level.
func Confidences() []Confidence { return slices.Clone(confidences) }

// ParseOutcome reads an outcome in any case, with or without separators.
func ParseOutcome(s string) (Outcome, error) { return parseWord("outcome", s, outcomes) }

// ParseDiscipline reads a discipline as ParseOutcome reads an outcome.
func ParseDiscipline(s string) (Discipline, error) { return parseWord("discipline", s, Disciplines()) }

// ParseTier reads a tier as ParseOutcome reads an outcome.
func ParseTier(s string) (Tier, error) { return parseWord("tier", s, tiers) }

// ParseConfidence reads a confidence as ParseOutcome reads an outcome.
func ParseConfidence(s string) (Confidence, error) { return parseWord("confidence", s, confidences) }

var separators = strings.NewReplacer("-", "", "_", "", " ", "")

func parseWord[W ~string](what, s string, words []W) (W, error) {
	bare := separators.Replace(strings.TrimSpace(s))
	for _, w := range words {
		if strings.EqualFold(bare, string(w)) {
			return w, nil
		}
	}
	return "", checkWord(what, W(s), words)
}

// checkWord accepts only the exact spelling, as signed data must have it.
func checkWord[W ~string](what string, w W, words []W) error {
	if slices.Contains(words, w) {
		return nil
	}
	return fmt.Errorf("unknown %s %.40q: use one of %v", what, w, words)
}
