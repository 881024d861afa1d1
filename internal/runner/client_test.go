package runner

import (
	"net/http"
	"net/url"
	"strings"
	"testing"
)

func TestHeadersStayWithTheirOrigin(t *testing.T) {
	elsewhere := listen(t, func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("X-Api-Key")+r.Header.Get("Authorization")+r.Referer() != "" {
			t.Errorf("another origin was sent %v", r.Header)
		}
		content(payload)(w, r)
	})
	gate := func(next string) http.HandlerFunc {
		return func(w http.ResponseWriter, r *http.Request) {
			if r.Header.Get("X-Api-Key") != "secret" {
				t.Errorf("%s was not sent the key", r.URL)
			}
			http.Redirect(w, r, next, http.StatusFound)
		}
	}
	opts := served(t, payload, inTurn(t, gate("/moved"), gate(elsewhere)))
	opts.Header = http.Header{"X-Api-Key": {"secret"}, "Authorization": {"Bearer secret"}}
	wantFile(t, opts, "data.bin", string(payload))
}

func TestSharesSecrets(t *testing.T) {
	for pair, want := range map[string]bool{
		"https://a.test/x https://A.test:443/y":  true,
		"http://a.test https://a.test":           true,
		"https://a.test http://a.test":           false,
		"https://a.test:8443 http://a.test:8443": false,
		"https://a.test https://cdn.a.test":      false,
		"https://a.test https://a.test:80":       false,
	} {
		origin, target, _ := strings.Cut(pair, " ")
		if got := sharesSecrets(must(url.Parse(origin)), must(url.Parse(target))); got != want {
			t.Errorf("%s: got %t", pair, got)
		}
	}
}

func TestParseHeader(t *testing.T) {
	if name, value, err := ParseHeader("x-api-key:  a:b \r"); name != "X-Api-Key" || value != "a:b" || err != nil {
		t.Errorf("got %q, %q, %v", name, value, err)
	}
	for _, line := range []string{"secret", "Bearer secret: x", ": secret", "A: secret\r\nB: c", "range: secret"} {
		if _, _, err := ParseHeader(line); err == nil || strings.Contains(err.Error(), "secret") {
			t.Errorf("%q: got %v", line, err)
		}
	}
}
