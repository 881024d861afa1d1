package runner

import (
	"errors"
	"maps"
	"net/http"
	"net/url"
	"strings"

	"golang.org/x/net/http/httpguts"

	"example.org/valid/internal/fault"
)

// ParseHeader reads "Name: value". Its errors repeat no part of the line, which
// may be a secret.
func ParseHeader(line string) (name, value string, err error) {
	name, value, found := strings.Cut(line, ":")
	name, value = http.CanonicalHeaderKey(strings.TrimSpace(name)), strings.TrimSpace(value)
	if !found || !httpguts.ValidHeaderFieldName(name) || !httpguts.ValidHeaderFieldValue(value) {
		return "", "", errors.New("write a header as 'Name: value', on one line")
	}
	switch name {
	case "Host", "Range", "If-Range", "Accept-Encoding":
		return "", "", errors.New("the download decides Host, Range, If-Range and Accept-Encoding: leave them out")
	}
	return name, value, nil
}

func newClient(opts Options) *http.Client {
	var next http.RoundTripper = newGuard(checkPublic, http.ProxyFromEnvironment)
	if opts.AllowPrivate {
		next = newTransport(http.ProxyFromEnvironment)
	}
	return &http.Client{Transport: hops{opts.Header, next}}
}

func newTransport(proxy func(*http.Request) (*url.URL, error)) *http.Transport {
	// With compression on, a .tar.gz that is served as "Content-Encoding: gzip"
	// would arrive as a tar, with another hash.
	return &http.Transport{Proxy: proxy, DisableCompression: true, DisableKeepAlives: true, MaxResponseHeaderBytes: 1 << 20}
}

// hops is a transport that decides the scheme and headers of each request in a
// chain of redirects. Left to itself, net/http hands a header such as X-Api-Key
// to any host.
type hops struct {
	secret http.Header
	next   http.RoundTripper
}

func (h hops) RoundTrip(req *http.Request) (*http.Response, error) {
	if req.URL.Scheme != "http" && req.URL.Scheme != "https" {
		return nil, fault.Invalid.Errorf("the deposit's URL leads to the scheme %.20q, and only http and https are fetched: %s", req.URL.Scheme, adviseFrom)
	}
	first := req
	for first.Response != nil {
		first = first.Response.Request
	}
	req = req.Clone(req.Context())
	req.Header.Del("Referer") // a signed URL is a secret too
	if sharesSecrets(first.URL, req.URL) {
		maps.Copy(req.Header, h.secret)
	}
	return h.next.RoundTrip(req)
}

// sharesSecrets reports whether what is meant for origin may be sent to target:
// the same host and port, over the same scheme or a safer one.
func sharesSecrets(origin, target *url.URL) bool {
	return strings.EqualFold(origin.Hostname(), target.Hostname()) && unusualPort(origin) == unusualPort(target) &&
		(target.Scheme == origin.Scheme || target.Scheme == "https")
}

func unusualPort(u *url.URL) string {
	if port := u.Port(); u.Scheme == "http" && port != "80" || u.Scheme == "https" && port != "443" {
		return port
	}
	return ""
}
