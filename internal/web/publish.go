package web

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strconv"

	"example.org/valid/bundle"
	"example.org/valid/harmony"
	"example.org/valid/internal/api"
	"example.org/valid/prml"
)

func requestForm() *form {
	return &form{
		Title: "Publish a request", Button: "Publish the request",
		Lead: "Ask for a deposit to be validated. A request is public for good, and so is how its round ends.",
		Fields: []*field{
			{Name: "data_access_url", Label: "Deposit's URL", Hint: "Where validators download it.", Input: textInput, Required: true},
			{Name: "data_hash_hex", Label: "Deposit's SHA-256", Hint: "Paste it, or choose the file. This node hashes the file and keeps no copy.", Input: hashInput, Required: true},
			{Name: "num_validators_required", Label: "Validators", Hint: fmt.Sprintf("From 1 to %d.", harmony.MaxValidators), Input: numberInput, Required: true, Value: "3"},
			{Name: "discipline.type", Label: "Discipline", Input: menuInput, Options: optionsOf(harmony.Disciplines()), Required: true},
			{Name: "researcher_institution", Label: "Your institution", Input: textInput},
			{Name: "claim", Label: "Claim", Hint: "The PRML manifest whose bar validators judge by.", Input: fileInput},
			{Name: "bundle", Label: "Your run", Hint: "Its attestation bundle, which stays sealed until the verdicts are open.", Input: fileInput},
			{Name: "commit_by", Label: "Verdicts are due by", Hint: "A duration such as 36h, or a date such as 2027-03-01, in UTC. The default is 14d.", Input: textInput},

			{Rare: true, Name: "reveal_by", Label: "Revealed by", Hint: "Likewise. The default is 7 days after they are due.", Input: textInput},
			{Rare: true, Name: "discipline.content", Label: "Field", Hint: "Only if the discipline is Other.", Input: textInput},
			{Rare: true, Name: "validation_tier", Label: "Tier", Hint: "How thorough to be. The default is Basic.", Input: menuInput, Options: optionsOf(harmony.Tiers())},
			modelField(),
			{Rare: true, Name: "panel", Label: "Named validators", Hint: "Keys to reserve seats for, one a line.", Input: linesInput},
			{Rare: true, Name: "issuers", Label: "Accepted issuers", Hint: "Take only validators that one of these keys vouches for, one a line.", Input: linesInput},
			{Rare: true, Name: "convener", Label: "Convener", Hint: "An always-on node's key, to seat validators in this node's place.", Input: textInput},
			{Rare: true, Name: "open_bundle", Label: "Publish my bundle at once, where validators can read it", Input: checkInput},
			{Rare: true, Name: "again", Label: "Start a new round even if this was submitted before", Input: checkInput},
		},
	}
}

func modelField() *field {
	return &field{Rare: true, Name: "model_hash_hex", Label: "Model's SHA-256", Hint: "Paste it, or choose the file.", Input: hashInput}
}

func (s *Site) publish(r *http.Request) (page, error) {
	f := requestForm()
	p, err := f.handle(r, func() (string, error) {
		sub := submissionOf(f)
		if err := f.check(); err != nil {
			return "", err
		}
		ctx, cancel := patiently(r)
		defer cancel()
		submitted, err := s.client(r).Submit(ctx, sub)
		if err == nil {
			report(r, "The request is published.", submitted.Delivery)
		}
		return recordLink(submitted.Request), err
	})
	p.Section = "publish"
	return p, err
}

func submissionOf(f *form) api.Submission {
	return api.Submission{
		URL: f.text("data_access_url"), DataHash: f.text("data_hash_hex"), ModelHash: f.text("model_hash_hex"),
		Validators: parsed(f, "num_validators_required", func(text string) (int, error) {
			n, err := strconv.Atoi(text)
			return n, unlike(err, text, "a whole number")
		}),
		Discipline: api.Discipline{Type: f.text("discipline.type"), Content: f.text("discipline.content")},
		Tier:       f.text("validation_tier"), Institution: f.text("researcher_institution"),
		CommitBy: f.text("commit_by"), RevealBy: f.text("reveal_by"),
		Panel: f.lines("panel"), Issuers: f.lines("issuers"), Convener: f.text("convener"),
		Claim: parsed(f, "claim", func(text string) (json.RawMessage, error) {
			manifest, err := prml.Parse([]byte(text), prml.SyntaxOf(f.field("claim").FileName))
			if err != nil {
				return nil, err
			}
			return manifest.JSON(), nil
		}),
		Bundle: parsed(f, "bundle", canonicalBundle), OpenBundle: f.text("open_bundle") != "", Again: f.text("again") != "",
	}
}

func canonicalBundle(text string) (json.RawMessage, error) {
	b, err := bundle.Parse([]byte(text))
	if err != nil {
		return nil, err
	}
	return b.Canonical(), nil
}

// unlike rewords strconv's refusal.
func unlike(err error, text, wanted string) error {
	if err != nil {
		return fmt.Errorf("%.40q is not %s", text, wanted)
	}
	return nil
}
