package api

import (
	"net/http"
	"net/netip"
	"strings"
	"sync"

	"github.com/hashicorp/golang-lru/v2/simplelru"
	"golang.org/x/time/rate"
)

const (
	clientCallsPerSecond = 20
	clientBurst          = 200
	// maxClients bounds the memory. A client that is forgotten starts afresh.
	maxClients = 16384

	// A read can keep the node busy with its peers for minutes, so a rate alone
	// would let one client take every place.
	maxClientCalls  = 64
	maxGatewayCalls = 256
)

// A limiter shares a gateway out among its clients.
type limiter struct {
	mu    sync.Mutex
	rates *simplelru.LRU[netip.Prefix, *rate.Limiter]
	// open counts the calls in progress for each client that has any.
	open  map[netip.Prefix]int
	total int
}

func newLimiter() *limiter {
	rates, _ := simplelru.NewLRU[netip.Prefix, *rate.Limiter](maxClients, nil) // fails only for a size below 1
	return &limiter{rates: rates, open: map[netip.Prefix]int{}}
}

func (l *limiter) guard(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		client := clientOf(r)
		if status, why := l.enter(client); status != http.StatusOK {
			w.Header().Set("Retry-After", "1")
			refuse(w, status, why+": try again in a second")
			return
		}
		defer l.leave(client)
		next.ServeHTTP(w, r)
	})
}

func (l *limiter) enter(client netip.Prefix) (status int, why string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	allowance, known := l.rates.Get(client)
	if !known {
		allowance = rate.NewLimiter(clientCallsPerSecond, clientBurst)
		l.rates.Add(client, allowance)
	}
	switch {
	case l.open[client] >= maxClientCalls || !allowance.Allow():
		return http.StatusTooManyRequests, "too many calls from your address"
	case l.total >= maxGatewayCalls:
		return http.StatusServiceUnavailable, "the gateway is busy"
	}
	l.open[client]++
	l.total++
	return http.StatusOK, ""
}

func (l *limiter) leave(client netip.Prefix) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.total--
	if l.open[client]--; l.open[client] == 0 {
		delete(l.open, client)
	}
}

// clientOf returns the caller's IPv4 address, or its IPv6 /64, all of which one
// subscriber has.
func clientOf(r *http.Request) netip.Prefix {
	remote, _ := netip.ParseAddrPort(r.RemoteAddr) // callers with no address share one allowance
	addr := remote.Addr().Unmap()
	if addr.IsLoopback() {
		// Only a proxy on this machine is believed, and only for the hop that it added.
		hops := strings.Join(r.Header.Values("X-Forwarded-For"), ",")
		if last, err := netip.ParseAddr(strings.TrimSpace(hops[strings.LastIndex(hops, ",")+1:])); err == nil {
			addr = last.Unmap()
		}
	}
	client, _ := addr.Prefix(min(addr.BitLen(), 64)) // which is never too long
	return client
}
