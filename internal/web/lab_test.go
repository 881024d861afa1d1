package web_test

import (
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"net/http"
	"net/http/cookiejar"
	"strings"
	"testing"
	"time"

	"golang.org/x/net/html"

	"example.org/valid/chain"
	"example.org/valid/harmony"
	"example.org/valid/internal/dhttest"
	"example.org/valid/internal/nodedir"
	"example.org/valid/internal/roundtest"
	"example.org/valid/internal/web"
	"example.org/valid/testnet"
)

const (
	R = harmony.Reproduced
	P = harmony.PartiallyReproduced
	F = harmony.FailedToReproduce

	asBrowser = "text/html,application/xhtml+xml,application/xml;q=0.9,*/*;q=0.8"
)

// A lab is real nodes under test. Whatever fails in one of its methods fails the test.
type lab struct {
	testing.TB
	*testnet.Cluster
	ctx context.Context
	// gateway is the first node's.
	gateway string
}

// newLab's grace is an hour, so whatever happens in a test was pushed.
func newLab(t testing.TB, nodes int) *lab {
	ctx, cancel := context.WithTimeout(t.Context(), 3*time.Minute)
	l := &lab{TB: t, Cluster: &testnet.Cluster{Root: t.TempDir(), Network: testnet.NewNetwork()}, ctx: ctx}
	l.Network.Name, l.Network.Grace = "example", harmony.SpanOf(time.Hour)
	t.Cleanup(func() {
		cancel()
		l.must(l.Close())
	})
	first, err := l.Add(ctx, func(s *nodedir.Settings) { s.Gateway = "127.0.0.1:0" })
	l.must(err)
	l.must(l.Grow(ctx, nodes-1))
	l.gateway = first.Daemon.Gateway
	return l
}

func (l *lab) must(err error) {
	l.Helper()
	if err != nil {
		l.Fatal(err)
	}
}

func entrance(n *testnet.Node) string { return web.Entrance(n.URL, n.Token, time.Now()) }

// An answer is a response, read whole.
type answer struct {
	testing.TB
	status int
	header http.Header
	url    string
	body   string
}

// send asks as a browser does, unless the headers, given in pairs, say otherwise.
func (l *lab) send(client *http.Client, method, url string, body io.Reader, headers ...string) answer {
	l.Helper()
	req, err := http.NewRequestWithContext(l.ctx, method, url, body)
	l.must(err)
	req.Header.Set("Accept", asBrowser)
	for i := 0; i < len(headers); i += 2 {
		req.Header.Set(headers[i], headers[i+1])
	}
	req.Host = req.Header.Get("Host")
	resp, err := client.Do(req)
	l.must(err)
	defer func() { _ = resp.Body.Close() }()
	data, err := io.ReadAll(resp.Body)
	l.must(err)
	return answer{l.TB, resp.StatusCode, resp.Header, resp.Request.URL.String(), string(data)}
}

func (l *lab) get(url string, headers ...string) answer {
	l.Helper()
	return l.send(http.DefaultClient, http.MethodGet, url, nil, headers...)
}

// enter returns a client with the owner's cookie, and the directory of its pages.
func (l *lab) enter(n *testnet.Node) (client *http.Client, home string) {
	l.Helper()
	jar, _ := cookiejar.New(nil)
	client = &http.Client{Jar: jar}
	due := l.send(client, http.MethodGet, entrance(n), nil).is(http.StatusOK)
	return client, strings.TrimSuffix(due.url, "due")
}

func (a answer) is(status int) answer {
	a.Helper()
	if a.status != status {
		a.Fatalf("%s answered %d, not %d: %s", a.url, a.status, status, a.text())
	}
	return a
}

// text is what a reader sees, with its spaces evened.
func (a answer) text() string {
	var text strings.Builder
	for tokens := html.NewTokenizer(strings.NewReader(a.body)); tokens.Next() != html.ErrorToken; {
		text.Write(tokens.Text())
	}
	return strings.Join(strings.Fields(text.String()), " ")
}

func (a answer) says(phrases ...string) answer {
	a.Helper()
	for _, phrase := range phrases {
		if !strings.Contains(a.text(), phrase) {
			a.Errorf("%s does not say %q: %s", a.url, phrase, a.text())
		}
	}
	return a
}

func (a answer) lacks(markup ...string) answer {
	a.Helper()
	for _, m := range markup {
		if strings.Contains(a.body, m) {
			a.Errorf("%s holds %q: %s", a.url, m, a.text())
		}
	}
	return a
}

// links returns where the links with this attribute lead.
func (a answer) links(name, value string) (targets []string) {
	root, _ := html.Parse(strings.NewReader(a.body))
	for n := range root.Descendants() {
		attributes := map[string]string{}
		for _, attribute := range n.Attr {
			attributes[attribute.Key] = attribute.Val
		}
		if n.Data == "a" && attributes[name] == value {
			targets = append(targets, attributes["href"])
		}
	}
	return targets
}

// A press scripts rounds that took days, and hands them to the lab's nodes.
type press struct {
	*lab
	script *roundtest.Script
	peer   *dhttest.Peer
}

func (l *lab) press() *press {
	script := roundtest.Empty(l.TB, roundtest.Options{Network: l.Network, Start: chain.At(time.Now().AddDate(0, -3, 0))})
	return &press{l, script, dhttest.Start(l.TB, l.Network.ID(), new(dhttest.Ledger), l.Nodes[0].Addr)}
}

func deposit(name string) chain.Hash { return sha256.Sum256([]byte(name)) }

func (p *press) wait(d time.Duration) { p.script.Now = p.script.Now.Add(d) }

// open starts a round for the named deposit.
func (p *press) open(name string, seats int, terms func(*harmony.Request)) {
	s := p.script
	s.Actions = nil
	s.Open(seats, func(r *harmony.Request) {
		r.DataHash, r.URL, r.Institution = deposit(name), "https://example.org/"+name+".zip", "Example University"
		r.CommitBy, r.RevealBy = s.Now.Add(14*24*time.Hour), s.Now.Add(21*24*time.Hour)
		if terms != nil {
			terms(r)
		}
	})
}

// publish gives the round to its holders, and returns its request.
func (p *press) publish() chain.CID {
	p.Helper()
	round := harmony.RoundBasis(p.script.Request.CID)
	bases, filed := []chain.Hash{round}, map[chain.Hash][][]byte{}
	for _, a := range p.script.Actions {
		for _, f := range a.Filings() {
			if filed[f.Basis] == nil && f.Basis != round {
				bases = append(bases, f.Basis)
			}
			filed[f.Basis] = append(filed[f.Basis], a.Bytes)
		}
	}
	for _, basis := range bases {
		_, err := p.peer.Push(p.ctx, basis, filed[basis]...)
		p.must(err)
	}
	return p.script.Request.CID
}

// play publishes a plain round with these outcomes.
func (p *press) play(name string, terms func(*harmony.Request), outcomes ...harmony.Outcome) chain.CID {
	p.Helper()
	p.open(name, len(outcomes), terms)
	roundtest.Finish(p.script.SeatAll(), outcomes...)
	return p.publish()
}

// study publishes a round bound to a claim and a run, with a vouched validator
// for each value. The bar is 0.8, and the researcher's value 0.861.
func (p *press) study(name string, values ...float64) chain.CID {
	p.Helper()
	s, claim := p.script, roundtest.Claim(p.TB, 0.8)
	p.open(name, len(values), func(r *harmony.Request) {
		run, canonical := roundtest.Run(p.TB, claim, 0.861, "0.861")
		r.Claim, s.SealedRun = claim, r.SealRun(run, canonical, sha256.Sum256([]byte("nonce")))
	})
	panel := make([]*roundtest.Validator, len(values))
	for i := range panel {
		key := fmt.Sprint("colleague", i)
		if s.Credentials[key] == nil {
			s.Credentials[key] = s.Declare("journal", &harmony.Credential{
				Subject: roundtest.Key(key).Agent(), Name: fmt.Sprint("Validator ", i+1), Institution: fmt.Sprintf("Example Lab %c", 'A'+i%7),
				Holder: harmony.Person, Expires: s.Now.Add(365 * 24 * time.Hour),
			})
		}
		p.wait(40 * time.Hour / time.Duration(len(panel)))
		panel[i] = s.Seat(key, i)
	}
	for turn := range panel {
		i := (turn*5 + 2) % len(panel)
		p.wait(150 * time.Hour / time.Duration(len(panel)))
		run, canonical := roundtest.Run(p.TB, claim, values[i], fmt.Sprint(values[i]))
		verdict := harmony.Attestation{Outcome: R, Confidence: harmony.High, Observed: run.Value, Run: run, TimeSpentSecs: uint64(9000 + 2000*i)}
		if verdict.Details = "Ran the deposit as its README says."; values[i] < 0.8 {
			verdict.Outcome, verdict.Details = F, "The accuracy falls below the bar on our hardware.\nThe first 200 samples match the paper."
			verdict.Deviations = []string{"Used half precision, for lack of memory."}
		}
		opening := panel[i].Seal(verdict)
		opening.Bundle = canonical
		panel[i].CommitTo(opening)
	}
	for _, v := range panel {
		p.wait(400 * time.Millisecond)
		v.Close(panel...).Reveal(v)
	}
	s.Disclose(panel[0])
	return p.publish()
}

// crowd publishes a study with every seat that a round can have.
func (p *press) crowd() chain.CID {
	values := make([]float64, harmony.MaxValidators)
	for i := range values {
		values[i] = float64(795+i*37%90) / 1000
	}
	return p.study("crowd", values...)
}

// cheated publishes a round whose outcome rests on a validator that committed twice.
func (p *press) cheated() chain.CID {
	p.open("cheated", 3, nil)
	panel := []*roundtest.Validator{p.script.Seat("cheat", 0), p.script.Seat("v1", 1), p.script.Seat("v2", 2)}
	roundtest.Finish(panel, R, R, F)
	panel[0].Commit(F)
	return p.publish()
}
