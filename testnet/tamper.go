package testnet

import (
	"bytes"
	"context"
	"errors"
	"strings"

	"example.org/valid/bundle/logs"
	"example.org/valid/harmony"
	"example.org/valid/internal/fault"
	"example.org/valid/prml"
)

// The demo tampers once with each of its three layers.

func (d *demo) caught(err error) error {
	if fault.Of(err) != fault.Tampered {
		return errors.Join(errors.New("the tampering was not caught"), err)
	}
	d.say("Caught: %v", err)
	return nil
}

func (d *demo) lowerBar(context.Context) error {
	d.heading("\nThe researcher lowers the bar to 0.5, and locks the manifest afresh.")
	lowered, err := prml.Parse(bytes.Replace(d.manifest.JSON(), []byte(`"threshold":0.85`), []byte(`"threshold":0.5`), 1), prml.JSON)
	if err != nil {
		return err
	}
	return errors.Join(d.saveLocked(DemoTamperedClaim, lowered), d.caught(d.CheckClaim(lowered)))
}

func (d *demo) changeSample(ctx context.Context) error {
	d.heading("The researcher marks one wrong answer as correct.")
	if err := d.save(DemoTamperedSamples, bytes.Replace(d.samples, []byte("false"), []byte("true"), 1)); err != nil {
		return err
	}
	verification, err := logs.Verify(ctx, d.bundle, d.path(DemoTamperedSamples), logs.Options{})
	if err == nil && len(verification.Mismatches) > 0 {
		err = fault.Tampered.Errorf("%s", strings.Join(verification.Mismatches, "; "))
	}
	return d.caught(err)
}

func (d *demo) changeVerdict(context.Context) error {
	d.heading("Validator 1 changes its verdict to FailedToReproduce, and signs the change with its own key.")
	key, err := d.validators[0].Dir.Key()
	if err != nil {
		return err
	}
	forged, err := ChangeVerdict(d.Proof.Encode(), key, harmony.FailedToReproduce)
	if err = errors.Join(err, d.save(DemoTamperedProof, forged)); err != nil {
		return err
	}
	_, err = verifyFile(d.TamperedFile)
	return d.caught(err)
}
