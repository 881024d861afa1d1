package api

import (
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"strings"

	"github.com/rs/cors"
)

// forAnyOrigin lets any page call next. It allows no Authorization header,
// since a gateway takes no token.
func forAnyOrigin(next http.Handler) http.Handler {
	return cors.New(cors.Options{
		AllowedOrigins: []string{"*"},
		AllowedHeaders: []string{"Accept", "Content-Type", "If-None-Match", "Last-Event-ID"},
		ExposedHeaders: []string{"ETag", "Retry-After", "Content-Disposition"},
		MaxAge:         24 * 60 * 60,
	}).Handler(next)
}

// ForNoOtherOrigin keeps the pages that the owner visits away from next. They
// could otherwise post to it blindly, or read it under a name of their own that
// they have pointed at loopback.
func ForNoOtherOrigin(next http.Handler) http.Handler {
	crossOrigin := http.NewCrossOriginProtection()
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		local, _ := r.Context().Value(http.LocalAddrContextKey).(*net.TCPAddr)
		switch {
		case local != nil && local.IP.IsLoopback() && isForeignName(r.Host):
			refuse(w, http.StatusForbidden, "on loopback this API answers only to localhost or an IP address: use the URL that `valid status` prints, or serve the public with --gateway")
		case crossOrigin.Check(r) != nil:
			refuse(w, http.StatusForbidden, "this API takes no calls from other sites' pages: serve those with --gateway")
		default:
			next.ServeHTTP(w, r)
		}
	})
}

// isForeignName reports whether someone else's DNS could decide where host leads.
func isForeignName(host string) bool {
	name := (&url.URL{Host: host}).Hostname()
	_, notAddress := netip.ParseAddr(name)
	return notAddress != nil && name != "" && !strings.EqualFold(name, "localhost")
}
