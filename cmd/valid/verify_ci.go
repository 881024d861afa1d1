package main

import (
	"errors"
	"fmt"
	"strconv"

	"github.com/spf13/cobra"

	"example.org/valid/harmony"
	"example.org/valid/internal/audit"
)

// addGateFlags refuses an empty value, as an unset shell variable gives, so
// that no gate passes by being skipped.
func addGateFlags(cmd *cobra.Command, gates *audit.Gates) {
	flags := cmd.Flags()
	flags.Func("min-validators", "exit 10 unless the record counts at least `N` verdicts", func(text string) (err error) {
		if gates.MinValidators, err = strconv.Atoi(text); err != nil || gates.MinValidators < 1 {
			return fmt.Errorf("give a number from 1 to %d", harmony.MaxValidators)
		}
		return nil
	})
	flags.Func("min-agreement", "exit 10 below this `LEVEL`: DirectionalMatch, WithinTolerance or ExactMatch", func(text string) (err error) {
		gates.MinAgreement, err = harmony.ParseAgreement(text)
		return err
	})
	flags.BoolVar(&gates.Complete, "complete", false, "exit 10 unless the record has every seat's verdict")
}

// judgeGated is judge with the gates. Doubt still comes first: a record that
// cannot be relied on has neither passed nor failed.
func (c *cli) judgeGated(report *audit.Report, missed []string) error {
	for _, gate := range missed {
		c.note("Missed %s.", gate)
	}
	if err := judge(report); err != nil || len(missed) == 0 {
		return err
	}
	return exit(exitNotPassed)
}

func (c *cli) attestRecord(report *audit.Report, missed []string) error {
	statement, err := report.Statement()
	if err != nil {
		return fmt.Errorf("no Statement was written: %w", err)
	}
	c.json = true
	return errors.Join(c.result(statement, nil), c.judgeGated(report, missed))
}
