package logs

import (
	"context"
	"fmt"
	"strings"

	"example.org/valid/bundle"
)

// Respond answers a challenge from the log that a bundle was built from, with
// the drawn samples themselves if disclose is set. A log or challenge that is
// not the bundle's is a [bundle.ErrMismatch].
func Respond(ctx context.Context, b *bundle.Bundle, c bundle.Challenge, path string, disclose bool, o Options) (*bundle.Response, error) {
	indices, err := b.Draw(c)
	if err != nil {
		return nil, err
	}
	r := newReading(o, b, indices)
	if disclose {
		r.disclosed = make(map[int][]byte, len(indices))
		for _, index := range indices {
			r.disclosed[index] = nil
		}
	}
	if err := r.findAndRead(ctx, path); err != nil {
		return nil, err
	}
	if mismatches := r.sampleMismatches(); len(mismatches) > 0 {
		return nil, fmt.Errorf("%w: %s; give the log that the bundle was built from", bundle.ErrMismatch, strings.Join(mismatches, "; "))
	}
	response, err := r.tree.Respond(c, indices)
	if err != nil {
		return nil, err
	}
	for i, index := range indices {
		response.Samples[i].Sample = r.disclosed[index]
	}
	return response, nil
}
