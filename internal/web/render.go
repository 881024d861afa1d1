package web

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"embed"
	"encoding/hex"
	"html/template"
	"io/fs"
	"net/http"
	"sync"

	"github.com/klauspost/compress/gzhttp"

	"example.org/valid/internal/fault"
)

//go:embed templates static
var files embed.FS

// policy allows nothing inline and nothing from elsewhere.
const policy = "default-src 'none'; style-src 'self'; script-src 'self'; img-src 'self'; connect-src 'self'; " +
	"form-action 'self'; base-uri 'none'; frame-ancestors 'none'"

// refreshHeader marks the fetch with which a live page renews itself.
const refreshHeader = "Valid-Refresh"

// A page is what to answer a browser with: a template and its data, or a redirect.
type page struct {
	Template, Title string
	Data            any
	Status          int
	// Section is the entry of the menu that the page belongs to.
	Section string
	// Live is the event stream that says when the page has changed.
	Live string
	// Root leads to the pages' directory, if this one is not in it.
	Root     string
	Redirect string
}

type pageFunc func(*http.Request) (page, error)

// A frame is a page with what the layout shows around it.
type frame struct {
	page
	Body    template.HTML
	Owner   bool
	Notices []string
}

// The templates are parsed at first use, so that no other command pays for it.
var templates = sync.OnceValue(func() *template.Template {
	return template.Must(template.New("").Funcs(formats).ParseFS(files, "templates/*"))
})

func (s *Site) page(show pageFunc) http.Handler {
	return gzhttp.GzipHandler(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		p, err := show(r)
		if err != nil {
			p = errorPage(err)
		}
		s.render(w, r, p)
	}))
}

func (s *Site) render(w http.ResponseWriter, r *http.Request, p page) {
	header := w.Header()
	header.Set("Content-Security-Policy", policy)
	header.Set("Cross-Origin-Opener-Policy", "same-origin")
	header.Set("Referrer-Policy", "same-origin")
	header.Set("Cache-Control", "no-store")
	if p.Redirect != "" {
		// http.Redirect would resolve it against a path that has lost the owner's prefix.
		header.Set("Location", p.Redirect)
		w.WriteHeader(http.StatusSeeOther)
		return
	}

	f := frame{page: p}
	if owner := ownerOf(r); owner != nil {
		if f.Owner = true; r.Header.Get(refreshHeader) == "" {
			f.Notices = owner.takeNotices()
		}
	}
	var body, whole bytes.Buffer
	err := templates().ExecuteTemplate(&body, p.Template, p.Data)
	if err == nil {
		f.Body = template.HTML(body.String()) // which html/template has just escaped
		err = templates().ExecuteTemplate(&whole, "layout.html", f)
	}
	if err != nil {
		s.log.Error("cannot render a page", "template", p.Template, "error", err)
		http.Error(w, "This page cannot be shown. The node's log says why.", http.StatusInternalServerError)
		return
	}
	header.Set("Content-Type", "text/html; charset=utf-8")
	w.WriteHeader(cmp.Or(p.Status, http.StatusOK))
	_, _ = whole.WriteTo(w) // the reader may have gone
}

type message struct{ Title, Text string }

func messagePage(status int, title, text string) page {
	return page{Template: "message.html", Title: title, Status: status, Data: message{title, text}}
}

func errorPage(err error) page {
	switch fault.Of(err) {
	case fault.Invalid:
		return messagePage(http.StatusBadRequest, "That cannot be read", err.Error())
	case fault.NotFound:
		return messagePage(http.StatusNotFound, "Not found", err.Error())
	default:
		return messagePage(http.StatusServiceUnavailable, "No answer just now", err.Error())
	}
}

// assetVersion changes whenever an asset does, so browsers may keep them for good.
var assetVersion = sync.OnceValue(func() string {
	digest := sha256.New()
	names, _ := fs.Glob(files, "static/*") // embedded files cannot fail
	for _, name := range names {
		data, _ := files.ReadFile(name)
		digest.Write(data)
	}
	return hex.EncodeToString(digest.Sum(nil)[:6])
})

func serveAsset(w http.ResponseWriter, r *http.Request) {
	if r.URL.Query().Get("v") == assetVersion() {
		w.Header().Set("Cache-Control", "public, max-age=31536000, immutable")
	}
	http.ServeFileFS(w, r, files, "static/"+r.PathValue("name"))
}
