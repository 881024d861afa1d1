package web_test

import (
	"bytes"
	"mime/multipart"
	"net/http"
	"net/url"
	"strings"
	"testing"
	"time"

	"example.org/valid/bundle"
	"example.org/valid/internal/web"
)

// post sends the form that publishes a request, with some fields changed. A
// name that starts with @ is sent as a file.
func (l *lab) post(client *http.Client, url string, changes map[string]string, headers ...string) answer {
	l.Helper()
	var body bytes.Buffer
	form := multipart.NewWriter(&body)
	for name, value := range map[string]string{
		"data_access_url": "https://example.org/", "data_hash_hex": deposit("").String(), "num_validators_required": "3", "discipline.type": "Economics",
	} {
		if _, changed := changes[name]; !changed {
			l.must(form.WriteField(name, value))
		}
	}
	for name, value := range changes {
		if name, isFile := strings.CutPrefix(name, "@"); !isFile {
			l.must(form.WriteField(name, value))
		} else if file, err := form.CreateFormFile(name, "chosen.json"); err == nil {
			_, _ = file.Write([]byte(value)) // a Buffer cannot fail
		}
	}
	l.must(form.Close())
	return l.send(client, http.MethodPost, url, &body, append(headers, "Content-Type", form.FormDataContentType())...)
}

func (l *lab) hasSigned(want uint64) {
	l.Helper()
	status, err := l.Nodes[0].Status(l.ctx)
	l.must(err)
	if status.ChainLength != want {
		l.Fatalf("the node has signed %d actions, not %d", status.ChainLength, want)
	}
}

func TestOnlyTheOwnersBrowserSigns(t *testing.T) {
	l := newLab(t, 2)
	n := l.Nodes[0]
	owner, home := l.enter(n)
	other, _ := l.enter(n)
	homeURL, err := url.Parse(home)
	l.must(err)
	cookie := owner.Jar.Cookies(homeURL)[0].String()
	port := homeURL.Port()

	// Nor does another port of this host get it, unless it knows the path.
	for _, path := range []string{"/", "/owner/", "/owner/other/due"} {
		if sent := owner.Jar.Cookies(homeURL.ResolveReference(&url.URL{Path: path})); len(sent) > 0 {
			t.Errorf("the cookie is sent to %s", path)
		}
	}
	l.get(home + "due").is(http.StatusForbidden).says("valid ui")
	l.post(http.DefaultClient, home+"publish", nil).is(http.StatusForbidden)
	l.post(other, home+"publish", nil).is(http.StatusForbidden)
	l.post(http.DefaultClient, n.URL+"/owner/other/publish", nil, "Cookie", cookie).is(http.StatusForbidden)
	l.post(http.DefaultClient, n.URL+"/publish", nil, "Cookie", cookie).is(http.StatusNotFound)
	l.post(http.DefaultClient, l.gateway+homeURL.Path+"publish", nil, "Cookie", cookie).is(http.StatusMethodNotAllowed)
	l.get(l.gateway+homeURL.Path+"due", "Cookie", cookie).is(http.StatusNotFound)
	l.get(web.Entrance(l.gateway, n.Token, time.Now())).is(http.StatusNotFound)
	for _, headers := range [][]string{
		{"Sec-Fetch-Site", "cross-site"},
		{"Sec-Fetch-Site", "same-site"},
		{"Origin", l.gateway},
		{"Origin", "null"},
		{"Host", "rebound.example:" + port},
		{"Host", "localhost:" + port},
	} {
		l.post(http.DefaultClient, home+"publish", nil, append(headers, "Cookie", cookie)...).is(http.StatusForbidden)
	}
	l.get(n.URL+"/", "Host", "rebound.example:"+port).is(http.StatusForbidden)
	l.send(owner, http.MethodPost, home+"commit", strings.NewReader("{}"), "Content-Type", "application/json").is(http.StatusUnauthorized)
	if a := l.send(owner, http.MethodGet, home+"due", nil, "Origin", l.gateway).lacks(n.Token); a.header.Get("Access-Control-Allow-Origin") != "" {
		t.Error("another origin may read the owner's pages")
	}
	l.hasSigned(0)

	l.post(owner, home+"publish", nil, "Sec-Fetch-Site", "same-origin", "Cookie", "valid_owner=planted").is(http.StatusOK).says("The request is published")
	l.hasSigned(1)

	l.send(owner, http.MethodPost, home+"lock", nil).says("Locked")
	l.post(owner, home+"publish", map[string]string{"again": "on"}).is(http.StatusForbidden)
	l.hasSigned(1)
}

func TestALinkOpensThePagesOnce(t *testing.T) {
	l := newLab(t, 1)
	n := l.Nodes[0]
	stay := &http.Client{CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
	link := entrance(n)
	if strings.Contains(link, n.Token) {
		t.Error("the link holds the token")
	}
	l.send(stay, http.MethodGet, link, nil).is(http.StatusSeeOther)
	refused := func(link string) { l.send(stay, http.MethodGet, link, nil).is(http.StatusForbidden).says("valid ui") }
	refused(link)
	refused(web.Entrance(n.URL, "another token", time.Now()))
	refused(n.URL + "/owner/enter?ticket=..")

	owner, home := l.enter(n)
	l.must(n.Stop())
	l.must(n.Start(l.ctx, nil))
	refused(link)
	l.send(owner, http.MethodGet, home+"due", nil).is(http.StatusForbidden)
}

func TestARefusedFormNamesTheField(t *testing.T) {
	l := newLab(t, 1)
	owner, home := l.enter(l.Nodes[0])
	for _, bad := range [][2]string{
		{"data_access_url", ""},
		{"data_access_url", "deposit.zip"},
		{"data_hash_hex", "abc"},
		{"@data_hash_hex", ""},
		{"num_validators_required", "three"},
		{"num_validators_required", "65"},
		{"discipline.type", "Alchemy"},
		{"discipline.content", "Macro"},
		{"researcher_institution", strings.Repeat("x", 257)},
		{"commit_by", "2001-01-01"},
		{"reveal_by", "1h"},
		{"panel", l.Nodes[0].Agent.String()},
		{"@claim", "{}"},
		{"@bundle", "{"},
		{"@bundle", strings.Repeat(" ", bundle.MaxSize+1)},
	} {
		name := strings.TrimPrefix(bad[0], "@")
		a := l.post(owner, home+"publish", map[string]string{bad[0]: bad[1]}).is(http.StatusUnprocessableEntity)
		if !strings.Contains(a.body, `<li><a href="#`+name+`">`) || strings.Count(a.body, "aria-invalid") != 1 {
			t.Errorf("%s = %.40q is not blamed alone: %s", name, bad[1], a.text())
		}
	}
	l.send(owner, http.MethodPost, home+"publish", strings.NewReader("--b\r\n"), "Content-Type", "multipart/form-data; boundary=b").lacks("is published")
	l.hasSigned(0)
}
