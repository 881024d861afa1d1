package web_test

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"sync"
	"time"

	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/chromedp"
)

// A window is one of Chromium's. The test fails if it logs an error, as it does
// for a breach of the content security policy.
type window struct {
	*lab
	ctx context.Context
}

func (l *lab) browser() *window {
	l.Helper()
	path, err := exec.LookPath("chromium")
	if err != nil && os.Getenv("CI") == "" {
		l.Skip("chromium is not installed")
	}
	l.must(err)
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath(path), chromedp.WindowSize(1100, 900),
		chromedp.Flag("no-sandbox", os.Getuid() == 0), chromedp.Flag("hide-scrollbars", true),
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"), chromedp.WSURLReadTimeout(2*time.Minute))
	for _, flag := range []string{"disable-gpu", "disable-quic", "no-first-run", "disable-background-networking", "disable-component-update", "disable-sync"} {
		options = append(options, chromedp.Flag(flag, true))
	}
	ctx, cancel := chromedp.NewExecAllocator(l.ctx, options...)
	l.Cleanup(cancel)
	return (&window{l, ctx}).another()
}

func (w *window) another(options ...chromedp.ContextOption) *window {
	w.Helper()
	ctx, cancel := chromedp.NewContext(w.ctx, options...)
	opened := &window{w.lab, ctx}
	opened.do()
	var listening sync.WaitGroup
	messages := chromedp.Console(ctx)
	listening.Go(func() {
		for message, err := range messages {
			// A refused form or a missing page is an answer, though Chromium logs it.
			if err == nil && (message.Type == "error" || message.Type == chromedp.ConsoleException) && !strings.Contains(message.Text, "responded with a status of 4") {
				w.Errorf("the browser says: %s", message.Text)
			}
		}
	})
	w.Cleanup(func() {
		cancel()
		listening.Wait()
	})
	return opened
}

func (w *window) do(steps ...chromedp.Action[chromedp.Void]) {
	w.Helper()
	w.must(chromedp.Do(w.ctx, steps...))
}

func evaluate[T any](w *window, script string, args ...any) T {
	w.Helper()
	value, err := chromedp.Run(w.ctx, chromedp.Evaluate[T](fmt.Sprintf(script, args...), func(p *runtime.EvaluateParams) { chromedp.EvalAwaitPromise(p) }))
	w.must(err)
	return value
}

func (w *window) visit(url string) {
	w.Helper()
	w.do(chromedp.Navigate(url))
}

// labelled finds the one link, button or control that a reader would by this text.
func labelled(text string) chromedp.JSPath {
	return chromedp.JSPath(fmt.Sprintf(`(e => e?.control ?? e)([...document.querySelectorAll("a:not([href^='#']), button, summary, label")].find(e => e.textContent.trim().startsWith(%q)))`, text))
}

func (w *window) click(text string) {
	w.Helper()
	w.do(chromedp.Click(labelled(text)))
}

// follow clicks, and waits for the page that comes of it.
func (w *window) follow(text string) {
	w.Helper()
	_, err := chromedp.RunResponse(w.ctx, chromedp.Click(labelled(text)))
	w.must(err)
}

// fill replaces what a field holds, as pasting does.
func (w *window) fill(label, text string) {
	w.Helper()
	if !evaluate[bool](w, `(e => (e.focus(), e.select(), document.execCommand("insertText", false, %q)))(%s)`, text, labelled(label)) {
		w.Fatalf("%s takes no text", label)
	}
}

func (w *window) value(label string) string {
	w.Helper()
	return evaluate[string](w, "(%s).value", labelled(label))
}

// awaits returns once the page says each phrase, whether it does now or is pushed it later.
func (w *window) awaits(phrases ...string) {
	w.Helper()
	for _, phrase := range phrases {
		text := evaluate[string](w, `new Promise(done => {
			const look = () => document.body.innerText.includes(%q) && done(document.body.innerText)
			new MutationObserver(look).observe(document.body, {subtree: true, childList: true})
			setTimeout(() => done(document.body.innerText), 60000)
			look()
		})`, phrase)
		if !strings.Contains(text, phrase) {
			w.Fatalf("the page never said %q:\n%s", phrase, text)
		}
	}
}
