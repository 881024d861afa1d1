package api_test

import (
	"io"
	"net/http"
	"strings"
	"testing"

	"example.org/valid/chain"
	"example.org/valid/internal/api"
	"example.org/valid/internal/nodedir"
	"example.org/valid/testnet"
)

// newLab starts n nodes, each with a gateway.
func newLab(t testing.TB, n int) *testnet.Cluster {
	cluster := testnet.NewCluster(t.TempDir())
	t.Cleanup(func() { must(t, cluster.Close()) })
	for range n {
		_, err := cluster.Add(t.Context(), func(s *nodedir.Settings) { s.Gateway = "127.0.0.1:0" })
		must(t, err)
	}
	return cluster
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func submission(seats int) api.Submission {
	return api.Submission{DataHash: strings.Repeat("ab", 32), URL: "https://example.org/deposit.zip", Validators: seats}
}

func submit(t *testing.T, n *testnet.Node, sub api.Submission) chain.CID {
	t.Helper()
	submitted, err := n.Submit(t.Context(), sub)
	must(t, err)
	return submitted.Request
}

func commit(t *testing.T, n *testnet.Node, request chain.CID, details string) {
	t.Helper()
	_, err := n.Commit(t.Context(), api.Commit{Request: request.String(), Outcome: "Reproduced", Details: details})
	must(t, err)
}

// A head is all of an answer but its body.
type head struct {
	status int
	http.Header
}

func get(t testing.TB, url string, headers ...string) (head, []byte) {
	t.Helper()
	return send(t, http.MethodGet, url, headers...)
}

// send makes a call with headers of the form "Name: value".
func send(t testing.TB, method, url string, headers ...string) (head, []byte) {
	t.Helper()
	req, err := http.NewRequestWithContext(t.Context(), method, url, nil)
	must(t, err)
	for _, header := range headers {
		name, value, _ := strings.Cut(header, ": ")
		if req.Header.Add(name, value); name == "Host" {
			req.Host = value
		}
	}
	resp, err := http.DefaultClient.Do(req)
	must(t, err)
	defer func() { _ = resp.Body.Close() }()
	body, err := io.ReadAll(resp.Body)
	must(t, err)
	return head{resp.StatusCode, resp.Header}, body
}
