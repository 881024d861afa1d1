package web

import (
	"context"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"crypto/subtle"
	"fmt"
	"maps"
	"net/http"
	"strconv"
	"strings"
	"sync"
	"time"
)

const (
	ownerPath    = "/owner/"
	entrancePath = ownerPath + "enter"
	cookieName   = "valid_owner"

	// ticketLife is how long an Entrance may wait to be used.
	ticketLife = 2 * time.Minute
	// sessionIdle is how long the owner's pages stay open unused.
	sessionIdle = 12 * time.Hour
)

// Entrance returns a link that opens the owner's pages of the API at server,
// once. It proves that its maker has the token, and does not hold it.
func Entrance(server, token string, at time.Time) string {
	stamp := fmt.Sprint(at.UnixNano(), ".", rand.Text())
	return server + entrancePath + "?ticket=" + stamp + "." + signStamp(token, stamp)
}

func signStamp(token, stamp string) string {
	mac := hmac.New(sha256.New, []byte(token))
	mac.Write([]byte("valid/ui\x00" + stamp))
	return fmt.Sprintf("%x", mac.Sum(nil))
}

// A session is one browser's right to the owner's pages. It takes two secrets.
// A browser sends a cookie to every port of a host, where another user may be
// listening, so the cookie is confined to a path that nobody else knows. And a
// path is seen on screens and in history, so it is no use without the cookie.
type session struct {
	id, secret string
	// host is the name by which the browser came in.
	host string

	all     *sessions
	used    time.Time
	notices []string
}

// sessions are kept in memory alone, so a restart ends them.
type sessions struct {
	token string
	// since shuts out the tickets that an earlier run may have taken.
	since time.Time

	mu    sync.Mutex
	open  map[string]*session
	spent map[string]time.Time
}

func newSessions(token string, since time.Time) *sessions {
	return &sessions{token: token, since: since, open: map[string]*session{}, spent: map[string]time.Time{}}
}

// redeem returns nil for a ticket that is false, late or spent.
func (all *sessions) redeem(ticket, host string, at time.Time) *session {
	parts := strings.Split(ticket, ".")
	if len(parts) != 3 || !same(parts[2], signStamp(all.token, parts[0]+"."+parts[1])) {
		return nil
	}
	nanoseconds, _ := strconv.ParseInt(parts[0], 10, 64) // Entrance wrote it
	issued := time.Unix(0, nanoseconds)

	all.mu.Lock()
	defer all.mu.Unlock()
	if _, spent := all.spent[ticket]; spent || issued.Before(all.since) || at.Sub(issued) > ticketLife {
		return nil
	}
	maps.DeleteFunc(all.spent, func(_ string, issued time.Time) bool { return at.Sub(issued) > ticketLife })
	maps.DeleteFunc(all.open, func(_ string, s *session) bool { return at.Sub(s.used) > sessionIdle })
	s := &session{id: rand.Text(), secret: rand.Text(), host: host, all: all, used: at}
	all.spent[ticket], all.open[s.id] = issued, s
	return s
}

// resume returns the session that a request belongs to, or nil.
func (all *sessions) resume(id string, r *http.Request, at time.Time) *session {
	all.mu.Lock()
	defer all.mu.Unlock()
	s := all.open[id]
	if s == nil || r.Host != s.host || at.Sub(s.used) > sessionIdle {
		return nil
	}
	// Another port can set a cookie of the same name, which must not shut the owner out.
	for _, cookie := range r.CookiesNamed(cookieName) {
		if same(cookie.Value, s.secret) {
			s.used = at
			return s
		}
	}
	return nil
}

func same(a, b string) bool { return subtle.ConstantTimeCompare([]byte(a), []byte(b)) == 1 }

func (s *session) end() {
	s.all.mu.Lock()
	defer s.all.mu.Unlock()
	delete(s.all.open, s.id)
}

// tell keeps notices for the next page.
func (s *session) tell(notices ...string) {
	s.all.mu.Lock()
	defer s.all.mu.Unlock()
	s.notices = append(s.notices, notices...)
}

func (s *session) takeNotices() (notices []string) {
	s.all.mu.Lock()
	defer s.all.mu.Unlock()
	notices, s.notices = s.notices, nil
	return notices
}

type ownerKey struct{}

// ownerOf returns nil on a public page.
func ownerOf(r *http.Request) *session {
	s, _ := r.Context().Value(ownerKey{}).(*session)
	return s
}

func (s *Site) enter(w http.ResponseWriter, r *http.Request) {
	owner := s.sessions.redeem(r.FormValue("ticket"), r.Host, time.Now())
	if owner == nil {
		s.render(w, r, lockedPage("This link has been used, or is too old. Run `valid ui` for another."))
		return
	}
	home := ownerPath + owner.id + "/"
	// Strict would be withheld on this very redirect, which starts from a file.
	http.SetCookie(w, &http.Cookie{Name: cookieName, Value: owner.secret, Path: home, HttpOnly: true, SameSite: http.SameSiteLaxMode})
	s.render(w, r, page{Redirect: home + "due"})
}

func (s *Site) forOwner(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		owner := s.sessions.resume(r.PathValue("session"), r, time.Now())
		if owner == nil {
			s.render(w, r, lockedPage("These pages sign with the node's key. Run `valid ui` on its machine to open them."))
			return
		}
		http.StripPrefix(ownerPath+owner.id, next).ServeHTTP(w, r.WithContext(context.WithValue(r.Context(), ownerKey{}, owner)))
	})
}

func (s *Site) lock(r *http.Request) (page, error) {
	ownerOf(r).end()
	return page{Redirect: "due"}, nil
}

func lockedPage(why string) page {
	p := messagePage(http.StatusForbidden, "Locked", why)
	p.Root = "/"
	return p
}
