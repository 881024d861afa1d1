package web_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"example.org/valid/internal/roundtest"
	"example.org/valid/prml"
	"example.org/valid/testnet"
)

// markup would break out of any element or attribute that it was put in unescaped.
func markup(tag string) string {
	return `"'></textarea></title><img class=pwned src=x onerror=alert(1)><script>alert(1)</script>` + tag
}

func (w *window) showsNoMarkup() {
	w.Helper()
	if evaluate[bool](w, `!!document.querySelector(".pwned, body script, [href^='javascript' i]")`) {
		w.Fatalf("typed text became markup: %s", evaluate[string](w, "document.body.innerHTML"))
	}
}

// enter opens a node's pages as `valid ui` does, by way of a file.
func (w *window) enter(n *testnet.Node) {
	w.Helper()
	w.visit("file://" + w.file("ui.html", `<a href="`+entrance(n)+`">Open</a>`))
	w.follow("Open")
	w.awaits("What is due")
}

func (l *lab) file(name, content string) string {
	l.Helper()
	path := filepath.Join(l.TempDir(), name)
	l.must(os.WriteFile(path, []byte(content), 0o600))
	return path
}

func (w *window) attach(field, path string) {
	w.Helper()
	w.do(chromedp.SetUploadFiles(chromedp.CSS(`input[type=file][name="`+field+`"]`), []string{path}))
}

// refuses fills fields with markup, and checks that the form blames each and keeps it.
func (w *window) refuses(button string, labels ...string) {
	w.Helper()
	for _, label := range labels {
		w.fill(label, markup(""))
	}
	w.follow(button)
	w.showsNoMarkup()
	blamed := evaluate[string](w, `document.getElementById("refused").innerText`)
	for _, label := range labels {
		if !strings.Contains(blamed, label) || w.value(label) != markup("") {
			w.Errorf("%s holds %q, and the form says: %s", label, w.value(label), blamed)
		}
	}
	w.inspect("refused-" + strings.Fields(button)[0])
	for _, label := range labels {
		w.fill(label, "")
	}
}

func TestARoundFromRequestToRecordByClicks(t *testing.T) {
	l := newLab(t, 5)
	w := l.browser()
	claim := roundtest.Claim(t, 0.8)
	manifest, err := claim.Read()
	l.must(err)
	_, run := roundtest.Run(t, claim, 0.9, "outputs")
	link := "javascript://example.org/%0a" + markup("url")

	w.enter(l.Nodes[1])
	w.follow("Publish")
	w.fill("Deposit's URL", link)
	w.attach("data_hash_hex", l.file("deposit.zip", "the deposit"))
	w.fill("Validators", "2")
	w.do(chromedp.SendKeys(labelled("Discipline"), "O"))
	w.fill("Your institution", markup("institution"))
	w.attach("claim", l.file("<b class=pwned>.yaml", string(manifest.Encode(prml.YAML))))
	w.attach("bundle", l.file("bundle.json", string(run)))
	w.click("More options")
	w.fill("Field", markup("field"))
	w.refuses("Publish the request", "Verdicts are due by", "Revealed by", "Model's SHA-256", "Named validators", "Accepted issuers", "Convener")
	w.follow("Publish the request")
	w.awaits("The request is published", "You convene this round", "accuracy >= 0.8", deposit("the deposit").String())
	w.showsNoMarkup()

	l.must(l.Settle(l.ctx))

	// A stranger opens the round at a gateway, and never loads it again.
	reader := w.another(chromedp.WithNewWindow(true))
	reader.visit(l.gateway)
	reader.fill("Record, request", markup("query"))
	reader.follow("Search")
	reader.awaits("Give the whole CID")
	reader.showsNoMarkup()
	reader.fill("Record, request", deposit("the deposit").String())
	_, err = chromedp.RunResponse(reader.ctx, chromedp.KeyEvent(kb.Enter))
	l.must(err)
	reader.follow("accuracy >= 0.8")
	reader.awaits("Seeking validators", "Live")

	join := func(n *testnet.Node) {
		w.enter(n)
		w.follow("Find")
		w.follow("accuracy >= 0.8")
		w.follow("Join")
		w.awaits("You hold a seat")
	}
	join(l.Nodes[2])
	reader.awaits("1 of 2 seats taken")
	w.follow("Abstain")
	w.fill("Reason", markup("reason"))
	w.follow("Abstain for good")
	w.awaits("You abstained")
	reader.awaits("Gave its seat back")

	join(l.Nodes[3])
	w.follow("Due")
	w.follow("Seal a verdict")
	w.click("Reproduced")
	w.fill("Details", markup("details"))
	w.fill("Deviations", markup("first")+"\n"+markup("second"))
	w.click("I know")
	w.click("More options")
	w.refuses("Seal the verdict", "Observed value")
	w.click("More options")
	w.refuses("Seal the verdict", "Time spent", "Model's SHA-256")
	w.fill("Observed value", "0.8765")
	w.follow("Seal the verdict")
	w.awaits("Your verdict is sealed")
	reader.awaits("1 sealed and 0 opened")

	join(l.Nodes[4])
	w.follow("Seal a verdict")
	w.click("Reproduced")
	w.attach("bundle", l.file("bundle.json", string(run)))
	w.click("I know")
	w.follow("Seal the verdict")

	for _, page := range []*window{w, reader} {
		page.awaits("2 of 2 seats reproduced the work", "observed 0.8765", "valid verify bafkrei",
			link, markup("institution"), markup("field"), markup("details"), markup("first"), markup("second"))
		page.showsNoMarkup()
	}
}
