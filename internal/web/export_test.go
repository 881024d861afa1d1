package web

// Forget empties what the site has kept of its audits.
func (s *Site) Forget() {
	s.audits.kept.Purge()
	s.badges.kept.Purge()
}
