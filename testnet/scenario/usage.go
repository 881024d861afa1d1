package scenario

import (
	"bytes"
	"context"
	"fmt"

	"github.com/prometheus/common/expfmt"
	"github.com/prometheus/common/model"

	"example.org/valid/internal/api"
)

const mebibyte = 1 << 20

// A usage is what a daemon takes of its machine at one moment.
type usage struct{ residentMiB, goroutines, descriptors float64 }

// readUsage asks the daemon's /metrics, as its operator would.
func readUsage(ctx context.Context, m member) (u usage, err error) {
	text, err := insist(ctx, m, func(ctx context.Context, c *api.Client) ([]byte, error) { return c.Metrics(ctx) })
	if err != nil {
		return u, err
	}
	parser := expfmt.NewTextParser(model.UTF8Validation)
	families, err := parser.TextToMetricFamilies(bytes.NewReader(text))
	if err != nil {
		return u, fmt.Errorf("the metrics of %s: %w", m.name, err)
	}
	for name, value := range map[string]*float64{
		"process_resident_memory_bytes": &u.residentMiB, "go_goroutines": &u.goroutines, "process_open_fds": &u.descriptors,
	} {
		metrics := families[name].GetMetric()
		if len(metrics) == 0 {
			return u, fmt.Errorf("%w: a daemon on this system does not report %s", ErrCannotRun, name)
		}
		*value = metrics[0].GetGauge().GetValue()
	}
	u.residentMiB /= mebibyte
	return u, nil
}
