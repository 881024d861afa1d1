package web

import (
	"math"
	"net/http"
	"strconv"
	"strings"

	"example.org/valid/harmony"
	"example.org/valid/internal/api"
)

func verdictForm(round *audited) *form {
	return &form{
		Title: "Seal your verdict", Button: "Seal the verdict", About: round,
		Lead: "Nobody sees it until the window opens, when this node reveals it by itself. It is then public for good.",
		Fields: []*field{
			{Name: "outcome", Label: "Outcome", Input: choiceInput, Options: optionsOf(bestFirst()), Required: true},
			{Name: "observed", Label: "Observed value", Hint: "What you measured. A bundle gives it, if you attach one.", Input: textInput},
			{Name: "bundle", Label: "Your run", Hint: "Its attestation bundle.", Input: fileInput},
			{Name: "confidence", Label: "Confidence", Input: menuInput, Options: optionsOf(harmony.Confidences())},
			{Name: "details", Label: "Details", Hint: "What you did, and what you found.", Input: linesInput},
			{Name: "deviations", Label: "Deviations", Hint: "Where you departed from the deposit's method, one a line.", Input: linesInput},
			{Name: "final", Label: "I know that a sealed verdict cannot be changed or withdrawn", Input: checkInput, Required: true},

			{Rare: true, Name: "time_spent", Label: "Time spent", Hint: "Such as 90m or 2d. The default is the time since you were seated.", Input: textInput},
			modelField(),
		},
	}
}

func (s *Site) seal(r *http.Request) (page, error) {
	round, err := s.auditOf(r, r.URL.Query().Get("hash"))
	if err != nil {
		return page{}, err
	}
	if r.Method != http.MethodPost && !round.Own.MaySeal {
		// Nobody should write a report that cannot be sealed. The round's page says why.
		return page{Redirect: recordLink(round.Request)}, nil
	}
	f := verdictForm(round)
	return f.handle(r, func() (string, error) {
		verdict := api.Commit{
			Request: round.Request.String(), Outcome: f.text("outcome"), Confidence: f.text("confidence"),
			Observed: parsed(f, "observed", finiteNumber), Bundle: parsed(f, "bundle", canonicalBundle),
			Details: f.text("details"), Deviations: f.lines("deviations"),
			TimeSpent: f.text("time_spent"), ModelHash: f.text("model_hash_hex"),
		}
		if err := f.check(); err != nil {
			return "", err
		}
		ctx, cancel := patiently(r)
		defer cancel()
		committed, err := s.client(r).Commit(ctx, verdict)
		if err == nil {
			report(r, "Your verdict is sealed.", committed.Delivery)
		}
		return recordLink(round.Request), err
	})
}

func finiteNumber(text string) (*float64, error) {
	value, err := strconv.ParseFloat(strings.TrimSpace(text), 64)
	if math.IsNaN(value) || math.IsInf(value, 0) {
		err = strconv.ErrRange
	}
	return &value, unlike(err, text, "a number such as 0.93")
}
