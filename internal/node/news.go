package node

import (
	"slices"
	"time"

	"example.org/valid/harmony"
)

const (
	// recently is how long after a round's last news a node trusts it to be
	// current, and expects that the round's holders may be behind.
	recently = time.Second
	// maxNews keeps a large panel from sending each holder the round many times over.
	maxNews = 16
)

// news is what peers have lately brought to a round.
type news struct {
	at      time.Time
	actions []*harmony.Action
}

func (n *news) isRecent() bool { return time.Since(n.at) < recently }

func (r *round) hear(actions []*harmony.Action) {
	if !r.news.isRecent() {
		r.news.actions = nil
	}
	if r.news.at = time.Now(); len(r.news.actions)+len(actions) <= maxNews && r.Involves(r.me) {
		r.news.actions = append(r.news.actions, actions...)
	}
}

// passOn sends the holders the news that a rests on. Its authors do too, but a
// might overtake them, and be refused.
func (s *step) passOn(a *harmony.Action) {
	for _, ref := range a.Refs() {
		i := slices.IndexFunc(s.news.actions, func(heard *harmony.Action) bool { return heard.CID == ref })
		if i >= 0 && s.news.isRecent() {
			heard := s.news.actions[i]
			s.news.actions = slices.Delete(s.news.actions, i, i+1)
			s.passOn(heard)
			s.recent = append(s.recent, heard.Bytes)
		}
	}
}
