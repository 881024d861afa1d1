package web_test

import (
	"encoding/json"
	"encoding/xml"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"example.org/valid/chain"
	"example.org/valid/harmony"
	"example.org/valid/internal/api"
	"example.org/valid/internal/audit"
	"example.org/valid/internal/node"
	"example.org/valid/internal/roundtest"
)

func (l *lab) record(target fmt.Stringer) answer {
	l.Helper()
	return l.get(l.gateway + "/record?hash=" + target.String())
}

func (l *lab) badge(target fmt.Stringer) answer {
	l.Helper()
	return l.get(l.gateway + "/badge?hash=" + target.String())
}

func TestOneAddressGivesAPageOrJSON(t *testing.T) {
	l := newLab(t, 1)
	request := l.press().play("deposit", nil, R, R, F)
	for _, server := range []string{l.gateway, l.Nodes[0].URL} {
		for accept, wantPage := range map[string]bool{asBrowser: true, "text/html": true, "": false, "*/*": false, "application/json, text/html;q=0.5": false} {
			a := l.get(server+"/record?hash="+request.String(), "Accept", accept).is(http.StatusOK)
			if isPage := strings.HasPrefix(a.header.Get("Content-Type"), "text/html"); isPage != wantPage || json.Valid([]byte(a.body)) == wantPage {
				t.Errorf("Accept %q got %s", accept, a.header.Get("Content-Type"))
			}
			if !slices.Contains(a.header.Values("Vary"), "Accept") {
				t.Errorf("Accept %q: a cache is told only of %q", accept, a.header.Values("Vary"))
			}
			if policy := a.header.Get("Content-Security-Policy"); wantPage && (!strings.HasPrefix(policy, "default-src 'none'") || strings.Contains(policy, "unsafe")) {
				t.Errorf("the policy is %q", policy)
			}
		}
	}
	l.record(chain.Sum([]byte("unknown"))).is(http.StatusNotFound).says("was not found")
	l.get(l.gateway + "/record?hash=<b>").is(http.StatusBadRequest).lacks("<b>")
	l.get(l.gateway + "/?outcome=maybe").is(http.StatusBadRequest).says("outcome")
	l.get(l.gateway + "/?cursor=1").is(http.StatusBadRequest).says("cursor")
}

func TestARecordPageGivesTheAuditAndItsProof(t *testing.T) {
	l := newLab(t, 1)
	p := l.press()
	p.study("classifier", 0.7, 0.75, 0.81)
	request := p.study("classifier", 0.861, 0.783, 0.85)
	page := l.record(request).is(http.StatusOK).says(
		"2 of 3 seats reproduced the work", "This is round 2 of 2 for this deposit or claim. The others: 1 “Failed to reproduce”.",
		"3 of 3 vouched for", "bar >= 0.8", "Researcher 0.861 clears", "Validator 2 0.783 misses", "Used half precision", "Not proved")

	proof := l.get(l.gateway + "/" + page.links("class", "button")[0]).is(http.StatusOK)
	report, err := audit.File([]byte(proof.body), chain.MaxTime)
	l.must(err)
	page.says(fmt.Sprintf("valid verify %s --peer %s", report.Record, l.gateway))

	l.record(deposit("classifier")).is(http.StatusOK).says("Rounds for one deposit", "Failed to reproduce", "Reproduced").lacks("valid verify bafk")
	l.record(p.cheated()).says("Not to be relied on", "committed twice, in this round").lacks("Blind and unaltered", `id="checks"`)
	l.record(deposit("cheated")).says("Not to be relied on")

	// A list that has shown a round sound shows the doubt that comes later.
	p.open("later", 1, nil)
	late := p.script.Seat("late cheat", 0)
	roundtest.Finish([]*roundtest.Validator{late}, R)
	p.publish()
	l.record(deposit("later")).lacks("Not to be relied on")
	late.Commit(F)
	p.publish()
	l.record(deposit("later")).says("Not to be relied on")
	l.get(l.gateway+"/agent?agent="+roundtest.Key("cheat").Agent().String()).is(http.StatusOK).says("committed twice", "Not to be relied on")
	l.record(p.play("later", nil, F)).says("but not to be relied on", "Not to be relied on", "It says: Reproduced")
}

func TestTheNodesPageSaysWhatIsWrong(t *testing.T) {
	l := newLab(t, 2)
	n := l.Nodes[1]
	l.get(n.URL+"/peers").is(http.StatusOK).says("Healthy", l.Nodes[0].Agent.String())
	l.must(errors.Join(l.Nodes[0].Stop(), n.Stop(), n.Start(l.ctx, nil)))
	l.get(n.URL+"/peers").is(http.StatusOK).says("Needs attention", "No peer is in reach", "Not reached")
}

func TestASealedVerdictIsInNoPage(t *testing.T) {
	const details, deviation, value = "a sealed remark", "a sealed deviation", "0.424242"
	l := newLab(t, 3)
	submitted, err := l.Nodes[1].Submit(l.ctx, api.Submission{DataHash: deposit("").String(), URL: "https://example.org/", Validators: 2})
	l.must(err)
	request := submitted.Request.String()
	_, err = l.Nodes[0].Commit(l.ctx, api.Commit{Request: request, Outcome: string(P), Observed: new(0.424242), Details: details, Deviations: []string{deviation}})
	l.must(err)

	owner, home := l.enter(l.Nodes[0])
	for _, path := range []string{"record?hash=" + request, "badge?hash=" + request, "seal?hash=" + request, "abstain?hash=" + request, "agent", "due", "find", "peers", ""} {
		a := l.send(owner, http.MethodGet, home+path, nil).is(http.StatusOK).lacks(details, deviation, value, `href="#`+string(P))
		if path != "" && strings.Contains(a.text(), "Partially") { // the list's filter names every outcome
			t.Errorf("%s gives the outcome away", path)
		}
	}
	l.send(owner, http.MethodGet, home+"?outcome="+string(P), nil).says("No round matches")

	_, err = l.Nodes[2].Commit(l.ctx, api.Commit{Request: request, Outcome: string(P)})
	l.must(err)
	_, err = l.Nodes[0].Wait(l.ctx, submitted.Request)
	l.must(err)
	l.record(submitted.Request).says(details, deviation, value, "Partially reproduced")
}

func TestBrowsingPagesThroughEveryMatchOnce(t *testing.T) {
	l := newLab(t, 1)
	p := l.press()
	want := map[string][]string{}
	validator := roundtest.Key("v0").Agent().String()
	for i := range 2*node.BrowsedPerPage + 5 {
		discipline, outcome := []harmony.Discipline{harmony.Economics, harmony.Psychology}[i%2], []harmony.Outcome{R, R, F}[i%3]
		name := fmt.Sprint("deposit", min(i, 10))
		p.play(name, func(r *harmony.Request) { r.Discipline = discipline }, outcome)
		link := "record?hash=" + p.script.Round().Fullest(p.script.Now).CID.String()
		for _, query := range []string{"", "q=" + validator, "q=" + p.script.Request.Author.String(), "q=" + deposit(name).String()} {
			for _, filter := range []string{"", "&discipline=" + string(discipline), "&outcome=" + string(outcome), fmt.Sprintf("&discipline=%s&outcome=%s", discipline, outcome)} {
				want[query+filter] = slices.Insert(want[query+filter], 0, link)
			}
		}
	}
	server := l.Nodes[0].URL + "/"
	for query, links := range want {
		var got []string
		for next := []string{"?" + query}; len(next) > 0; {
			page := l.get(server + next[0]).is(http.StatusOK)
			rounds := page.links("class", "title")
			if len(rounds) > node.BrowsedPerPage {
				t.Errorf("%s lists %d rounds", page.url, len(rounds))
			}
			got, next = append(got, rounds...), page.links("rel", "next")
		}
		if !slices.Equal(got, links) {
			t.Errorf("%q lists %d rounds, and not the %d that match, latest first", query, len(got), len(links))
		}
	}

	record := strings.TrimPrefix(want[""][0], "record?hash=")
	for _, name := range []string{record, audit.URNPrefix + record, "https://example.org/record%3Fhash=" + record} {
		l.get(server + "?q=" + name).is(http.StatusOK).says("valid verify " + record)
	}
	report, err := l.Nodes[0].Daemon.Store.Check(l.ctx, l.Network, l.Nodes[0].Agent)
	l.must(err)
	l.must(report.Err())
}

func TestABadgeSaysWhatItsRecordDoes(t *testing.T) {
	l := newLab(t, 1)
	p := l.press()
	vouched := func(issuer, orcid string, keys ...string) chain.CID {
		clear(p.script.Credentials)
		for _, key := range keys {
			p.script.Credentials[key] = p.script.Declare(issuer, &harmony.Credential{
				Subject: roundtest.Key(key).Agent(), Institution: key, ORCID: orcid, Holder: harmony.Person, Expires: chain.MaxTime,
			})
		}
		return p.play(fmt.Sprint(issuer, orcid, keys), nil, R, R, R)
	}
	const bronze, nobody = "Bronze · reproduced by 3 of 3", ", validators not vouched for"
	p.open("lapsed", 3, nil)
	for request, want := range map[chain.CID]string{
		p.publish():                                        "Lapsed",
		p.play("pair", nil, R, R):                          "Reproduced by 2 of 2" + nobody,
		p.play("failed", nil, F, F, R):                     "Failed to reproduce" + nobody,
		p.cheated():                                        "Not to be relied on" + nobody,
		vouched("journal", ""):                             bronze + nobody,
		vouched("journal", "", "v0"):                       bronze + ", 1 of 3 vouched for",
		vouched("journal", "", trio...):                    bronze,
		vouched("researcher", "", trio...):                 bronze + nobody,
		vouched("journal", "0000-0002-1825-0097", trio...): bronze + nobody,
	} {
		a := l.badge(request).is(http.StatusOK)
		var svg struct {
			Title string `xml:"title"`
		}
		l.must(xml.Unmarshal([]byte(a.body), &svg))
		if svg.Title != "valid, "+want || a.header.Get("Content-Type") != "image/svg+xml" {
			t.Errorf("got %q as %s, want %q", svg.Title, a.header.Get("Content-Type"), want)
		}
	}
	l.badge(deposit("pair")).is(http.StatusBadRequest).lacks("Reproduced")
}

var trio = []string{"v0", "v1", "v2"}
