package scenario

import (
	"context"
	"fmt"
	"path/filepath"

	"example.org/valid/chain"
	"example.org/valid/internal/api"
	"example.org/valid/internal/fault"
	"example.org/valid/internal/nodedir"
	"example.org/valid/testnet"
)

// A member is a node as its owner sees it: through its API.
type member struct {
	name  string
	agent chain.Agent
	// open is called for each request, since a node that restarts may get another port.
	open func() (*api.Client, error)
}

func memberAt(dir nodedir.Dir, agent chain.Agent) member {
	return member{filepath.Base(string(dir)), agent, func() (*api.Client, error) { return api.Open(dir) }}
}

// membersOf returns nodes that run inside this process.
func membersOf(nodes ...*testnet.Node) []member {
	members := make([]member, len(nodes))
	for i, n := range nodes {
		members[i] = memberAt(n.Dir, n.Agent)
	}
	return members
}

// insist repeats a call until the node answers it, as a user would whose node
// was down. A refusal of the call itself is final.
func insist[T any](ctx context.Context, m member, call func(context.Context, *api.Client) (T, error)) (answer T, err error) {
	var refusal error
	err = eventually(ctx, func(ctx context.Context) error {
		client, err := m.open()
		if err != nil {
			return err
		}
		if answer, err = call(ctx, client); fault.Of(err) == fault.Invalid {
			refusal, err = err, nil
		}
		return err
	})
	if refusal != nil {
		err = refusal
	}
	if err != nil {
		err = fmt.Errorf("%s: %w", m.name, err)
	}
	return answer, err
}
