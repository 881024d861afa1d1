package testnet_test

import (
	"encoding/json"
	"io"
	"net/http"
	"os"
	"regexp"
	"strings"
	"testing"

	"example.org/valid/harmony"
	"example.org/valid/internal/node"
	"example.org/valid/internal/nodedir"
)

const submitPath = "/submit_validation_request"

func fetch(l *lab, method, url, token, body string) (status int, answer []byte) {
	l.Helper()
	req, err := http.NewRequestWithContext(l.ctx, method, url, strings.NewReader(body))
	l.must(err)
	req.Header.Set("Content-Type", "application/json")
	if token != "" {
		req.Header.Set("Authorization", "Bearer "+token)
	}
	resp, err := http.DefaultClient.Do(req)
	l.must(err)
	defer func() { _ = resp.Body.Close() }()
	answer, err = io.ReadAll(resp.Body)
	l.must(err)
	return resp.StatusCode, answer
}

func fetchJSON[T any](l *lab, method, url, body string) (answer T) {
	l.Helper()
	status, data := fetch(l, method, url, "", body)
	if status != http.StatusOK {
		l.Fatalf("%s: %d %s", url, status, data)
	}
	l.must(json.Unmarshal(data, &answer))
	return answer
}

func submissionJSON(more string) string {
	return `{"data_hash_hex": "` + depositHash.String() + `", "data_access_url": "https://example.org/d", "num_validators_required": 1` + more + `}`
}

func TestTheGuidesCurlStartsARound(t *testing.T) {
	guide, err := os.ReadFile("../../shared/spec/commit-reveal-validation.txt")
	if err != nil && os.Getenv("CI") == "" {
		t.Skip("the guide is not beside this checkout")
	}
	l := newLab(t, 4)
	l.must(err)
	curl := regexp.MustCompile(`(?s)curl -X POST http://<valichord-node>(\S+) .*?-d '(.*?)'`).FindStringSubmatch(string(guide))
	body := strings.Replace(curl[2], "<sha256 of your data deposit archive>", depositHash.String(), 1)

	submitted := fetchJSON[node.Submitted](l, "POST", l.Nodes[0].URL+curl[1], body)
	if !submitted.Relayed || submitted.Discipline != harmony.MachineLearning || submitted.Institution != "Your Institution" {
		t.Errorf("got %+v", submitted)
	}
	for _, n := range l.Nodes[1:] {
		l.commit(n, submitted.Request, R)
	}
	l.agreed(submitted.Request, l.Nodes...)
}

func TestRecordAndProofOverHTTP(t *testing.T) {
	l := newLab(t, 3)
	view := l.play(R)
	open := l.submit(l.Nodes[0], submission(2)).Request
	l.settle()
	base := l.Nodes[2].URL

	for _, hash := range []string{view.Request.String(), view.Record.String()} {
		record := fetchJSON[map[string]any](l, "GET", base+"/record?hash="+hash, "")
		if record["outcome"] != "Reproduced" || record["agreement_level"] != "ExactMatch" || len(record["participating_validators"].([]any)) != 1 {
			t.Errorf("got %v", record)
		}
		_, proof := fetch(l, "GET", base+"/proof?hash="+hash, "", "")
		if verified, err := harmony.Verify(proof, view.Published); err != nil || verified.Record != *view.Record {
			t.Errorf("got %+v, %v", verified, err)
		}
	}
	list := fetchJSON[node.RoundList](l, "GET", base+"/record?hash="+strings.ToUpper(depositHash.String()), "")
	if len(list.Rounds) != 2 || list.Rounds[0].Outcome != R || list.Rounds[1].Request != open {
		t.Errorf("a data hash must list every round: got %+v", list)
	}
	if spec := fetchJSON[map[string]any](l, "GET", base+"/openapi.json", ""); spec["openapi"] != "3.1.0" {
		t.Errorf("got %v", spec["openapi"])
	}
	if status, answer := fetch(l, "GET", base+"/record?hash="+open.String(), "", ""); status != http.StatusNotFound || !strings.Contains(string(answer), "seating") {
		t.Errorf("an open round: got %d %s", status, answer)
	}
}

func TestWhateverSignsNeedsTheToken(t *testing.T) {
	l := newLab(t, 0)
	closed := l.add(func(s *nodedir.Settings) { s.OpenSubmissions, s.Gateway = false, "127.0.0.1:0" })
	open := l.add(func(s *nodedir.Settings) { s.Gateway = "127.0.0.1:0" })
	for _, c := range []struct {
		method, url, token string
		want               int
	}{
		{"POST", closed.URL + submitPath, "", 401},
		{"POST", closed.URL + submitPath, open.Token, 401},
		{"POST", closed.URL + submitPath, closed.Token, 200},
		{"POST", open.URL + submitPath, "", 200},
		{"POST", open.URL + submitPath, "wrong", 401},
		{"POST", open.URL + "/join", "", 401},
		{"POST", open.URL + "/abstain", "", 401},
		{"POST", open.URL + "/commit", "", 401},
		{"GET", closed.URL + "/status", "", 200},
		{"GET", closed.Daemon.Gateway + "/status", "", 200},
		{"POST", closed.Daemon.Gateway + submitPath, closed.Token, 405},
		{"POST", open.Daemon.Gateway + "/commit", open.Token, 405},
		{"POST", open.Daemon.Gateway + submitPath, "", 200},
	} {
		if got, answer := fetch(l, c.method, c.url, c.token, submissionJSON("")); got != c.want {
			t.Errorf("%s %s: got %d %s, want %d", c.method, c.url, got, answer, c.want)
		}
	}

	for status := 0; status != http.StatusTooManyRequests; {
		status, _ = fetch(l, "POST", open.URL+submitPath, "", "{}")
	}
	if submitted := l.submit(open, submission(1)); submitted.Relayed {
		t.Error("the owner's request is marked as relayed")
	}
}

func TestBadHTTPInputIsRefusedWithAReason(t *testing.T) {
	l := newLab(t, 1)
	n := l.Nodes[0]
	for reason, body := range map[string]string{
		"too large":                `{"data_access_url": "` + strings.Repeat("a", 4<<20) + `"}`,
		"exceeded max depth":       strings.Repeat("[", 100_000),
		"unexpected end":           `{"data_hash_hex": `,
		"body.typo":                submissionJSON(`, "typo": 1`),
		"64 hex digits":            strings.Replace(submissionJSON(""), depositHash.String(), "<sha256 of your data deposit archive>", 1),
		"validators can fetch":     strings.Replace(submissionJSON(""), "https://", "javascript:", 1),
		"user name or password":    strings.Replace(submissionJSON(""), "https://", "https://me:hunter2@", 1),
		"1 to 64 validators":       strings.Replace(submissionJSON(""), `: 1`, `: 65`, 1),
		"unknown discipline":       submissionJSON(`, "discipline": {"type": "Alchemy"}`),
		"control characters":       submissionJSON(`, "researcher_institution": "a\u001b[2Jb"`),
		"already passed":           submissionJSON(`, "commit_by": "2001-01-01"`),
		"must be more than 1h0m2s": submissionJSON(`, "commit_by": "1d", "reveal_by": "25h"`),
		"is not an agent":          submissionJSON(`, "panel": ["abc"]`),
	} {
		status, answer := fetch(l, "POST", n.URL+submitPath, n.Token, body)
		if status/100 != 4 || !strings.Contains(string(answer), reason) || len(answer) > 4096 {
			t.Errorf("got %d with %d bytes %.300s, want %q", status, len(answer), answer, reason)
		}
	}
	for path, reason := range map[string]string{
		"/record":                             "query.hash",
		"/record?hash=nonsense":               "not the CID",
		"/proof?hash=" + depositHash.String(): "may have many rounds",
		"/chain?cursor=nonsense":              "not a cursor",
		"/status?timeout=soon":                "not a duration",
	} {
		if status, answer := fetch(l, "GET", n.URL+path, "", ""); status/100 != 4 || !strings.Contains(string(answer), reason) {
			t.Errorf("%s: got %d %s", path, status, answer)
		}
	}
	if status, err := n.Status(l.ctx); err != nil || status.ChainLength != 0 {
		t.Errorf("something was signed: %+v, %v", status, err)
	}
}
