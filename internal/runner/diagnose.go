package runner

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"strings"

	"github.com/docker/go-units"

	"example.org/valid/chain"
	"example.org/valid/internal/fault"
)

const (
	adviseFrom = "get the file by other means, and pass it with --from FILE"
	headSize   = 512
)

// head returns a file's first bytes, which tell what it is.
func head(file io.ReaderAt) []byte {
	start := make([]byte, headSize)
	n, _ := file.ReadAt(start, 0) // a file that cannot be read fails at its next use
	return start[:n]
}

func isWebPage(start []byte) bool {
	start = bytes.TrimPrefix(start, []byte("\ufeff"))
	kind := http.DetectContentType(start)
	return strings.HasPrefix(kind, "text/html") || strings.HasPrefix(kind, "text/xml") && bytes.Contains(start, []byte("<html"))
}

// webPage is no sign of tampering, since the deposit has not been seen at all.
func webPage(what string) error {
	return fault.Unavailable.Errorf("%s is a web page, such as a landing page or a login page, and not the deposit: "+
		"download the file in a browser and pass it with --from FILE, or send a token with --header", what)
}

// mismatch explains a file that has the wrong hash.
func mismatch(what string, start []byte, got, want chain.Hash) error {
	switch {
	case len(start) == 0:
		return fault.Unavailable.Errorf("%s is empty: try again later, or %s", what, adviseFrom)
	case isWebPage(start):
		return webPage(what)
	case bytes.HasPrefix(start, []byte("version https://git-lfs.")):
		return fault.Unavailable.Errorf("%s is a Git LFS pointer, and not the deposit: %s", what, adviseFrom)
	}
	return fault.Tampered.Errorf("%s is not the deposit that was hashed: its SHA-256 is %s, and the request's is %s. "+
		"Nothing was unpacked; ask the researcher for the original file", what, got, want)
}

// refusal explains an answer that holds no file.
func refusal(resp *http.Response, hasHeaders bool) error {
	// The server's own wording of the status is a stranger's text.
	answered := fmt.Sprintf("%q answered %d %s", resp.Request.URL.Host, resp.StatusCode, http.StatusText(resp.StatusCode))
	switch resp.StatusCode {
	case http.StatusUnauthorized, http.StatusForbidden:
		if hasHeaders {
			return fmt.Errorf("%s: check that your token is current and has access, or %s. Headers go only to the request's own host", answered, adviseFrom)
		}
		return fmt.Errorf("%s, so the deposit is gated: send a token with --header or --header-file, or %s", answered, adviseFrom)
	case http.StatusNotFound, http.StatusGone:
		return fault.NotFound.Errorf("%s: the deposit has moved, or is hidden from those without a token. Ask the researcher, or %s", answered, adviseFrom)
	}
	return fmt.Errorf("%s: try again later, or %s", answered, adviseFrom)
}

func size(bytes int64) string { return units.HumanSize(float64(bytes)) }
