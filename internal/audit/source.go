package audit

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"path"
	"strings"

	"example.org/valid/chain"
	"example.org/valid/dht"
	"example.org/valid/harmony"
	"example.org/valid/internal/fault"
	"example.org/valid/p2p"
)

// A Source is somewhere to ask for a proof.
type Source struct {
	Name  string
	Proof func(ctx context.Context, target chain.CID) ([]byte, error)
}

// URNPrefix goes before a record's CID, to name it wherever it is held.
const URNPrefix = "urn:valid:"

// IsURL reports whether s is meant as an HTTP address.
func IsURL(s string) bool {
	scheme, _, _ := strings.Cut(strings.ToLower(s), "://")
	return scheme != s && (scheme == "http" || scheme == "https")
}

// Peer returns the source at a multiaddress, or at the URL of an API or gateway.
func Peer(addr string) (Source, error) {
	if IsURL(addr) {
		base, err := url.Parse(addr)
		if err != nil {
			return Source{}, fault.Invalid.Wrap(err)
		}
		return gateway(base), nil
	}
	info, err := p2p.ParsePeer(addr)
	if err != nil {
		return Source{}, fault.Invalid.Errorf("%w, or is a URL", err)
	}
	return Source{addr, func(ctx context.Context, target chain.CID) ([]byte, error) {
		return dht.Ask(ctx, info, target)
	}}, nil
}

// RecordURL splits a link such as https://host/record?hash=H into H and the
// source that serves it.
func RecordURL(link string) (hash string, source Source, err error) {
	u, err := url.Parse(link)
	if err != nil || u.Query().Get("hash") == "" {
		return "", Source{}, fault.Invalid.Errorf("%.200q is not a record's URL, which ends in /record?hash=CID", link)
	}
	hash = u.Query().Get("hash")
	u.Path, u.RawPath = path.Dir(u.Path), ""
	return hash, gateway(u), nil
}

func gateway(base *url.URL) Source {
	base.RawQuery, base.Fragment = "", ""
	return Source{base.Redacted(), func(ctx context.Context, target chain.CID) ([]byte, error) {
		u := base.JoinPath("proof")
		u.RawQuery = "hash=" + target.String()
		req, err := http.NewRequestWithContext(ctx, http.MethodGet, u.String(), nil)
		if err != nil {
			return nil, fault.Invalid.Wrap(err)
		}
		resp, err := http.DefaultClient.Do(req)
		if err != nil {
			return nil, err
		}
		defer func() { _ = resp.Body.Close() }()
		body, err := ReadProof(resp.Body)
		if err != nil || resp.StatusCode == http.StatusOK {
			return body, err
		}
		var problem struct{ Detail string }
		_ = json.Unmarshal(body, &problem) // any server may answer, in any form
		return nil, fmt.Errorf("it answered %d %.500q", resp.StatusCode, problem.Detail)
	}}
}

// ReadProof reads just enough of r for a proof over the size limit to be refused.
func ReadProof(r io.Reader) ([]byte, error) {
	return io.ReadAll(io.LimitReader(r, harmony.MaxProofSize+1))
}
