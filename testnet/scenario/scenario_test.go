package scenario

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"io/fs"
	"os"
	"testing"
)

func TestAMissedTargetFailsOnlyAFullRunAndKeepsItsFigures(t *testing.T) {
	var root string
	slow := Scenario{Name: "slow", run: func(_ context.Context, env Env) (figures Figures, err error) {
		root = env.Root
		figures.count("rounds", 3)
		figures.add("ready_s", 2.504)
		return figures, env.target(false, "too slow")
	}}
	for _, short := range []bool{false, true} {
		figures, err := slow.Run(t.Context(), Env{Short: short, Progress: io.Discard})
		if errors.Is(err, ErrMissed) == short {
			t.Errorf("short is %v, and the error is %v", short, err)
		}
		if text, err := json.Marshal(figures); string(text) != `{"rounds":3,"ready_s":2.5}` {
			t.Errorf("the figures are %s (%v)", text, err)
		}
		if _, err := os.Stat(root); !errors.Is(err, fs.ErrNotExist) {
			t.Errorf("%s was left behind", root)
		}
	}
}
