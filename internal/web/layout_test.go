package web_test

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"

	"example.org/valid/chain"
	"example.org/valid/harmony"
	"example.org/valid/internal/api"
	"example.org/valid/internal/roundtest"
)

var screenshots = flag.String("screenshots", "", "save pictures of each page in this `directory`")

// faults lists what would trip a reader on a phone, or one with a keyboard.
const faults = `[
	...(document.documentElement.scrollWidth > innerWidth ? ["it scrolls sideways"] : []),
	...(document.querySelectorAll("h1").length != 1 ? ["it has not one heading"] : []),
	...[...document.querySelectorAll("input, select, textarea")].filter(e => !e.labels.length && !e.ariaLabel).map(e => e.name + " has no label"),
	...[...document.querySelectorAll("a, button")].filter(e => !e.textContent.trim() || e.tabIndex < 0).map(e => e.outerHTML + " is no use by keyboard"),
	...[...document.images].filter(e => !e.naturalWidth).map(e => e.src + " is broken"),
	...performance.getEntriesByType("resource").filter(e => !e.name.startsWith(location.origin)).map(e => e.name + " is elsewhere"),
]`

func (w *window) inspect(name string) {
	w.Helper()
	if found := evaluate[[]string](w, faults); len(found) > 0 {
		w.Errorf("%s: %q", name, found)
	}
	if *screenshots == "" {
		return
	}
	for _, width := range []int64{1100, phoneWidth} {
		for _, scheme := range []string{"dark", "light"} {
			w.do(chromedp.EmulateViewport(width, 700))
			_, err := chromedp.Call(w.ctx, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{
				Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: scheme}},
			})
			w.must(err)
			picture, err := chromedp.Run(w.ctx, chromedp.FullScreenshot(100))
			w.must(err)
			w.must(os.WriteFile(filepath.Join(*screenshots, fmt.Sprintf("%s-%d-%s.png", name, width, scheme)), picture, 0o644))
		}
	}
}

const phoneWidth = 360

func TestEveryPageFitsAPhone(t *testing.T) {
	l := newLab(t, 2)
	w := l.browser()
	w.do(chromedp.EmulateViewport(phoneWidth, 700))
	w.visit(entrance(l.Nodes[0]))
	home := evaluate[string](w, `new URL(".", location).href`)
	look := func(name, url, phrase string) {
		t.Helper()
		w.visit(url)
		w.awaits(phrase)
		w.inspect(name)
	}
	look("empty-due", home+"due", "You owe no verdict")
	look("empty-find", home+"find", "No seat is free")
	look("empty-rounds", l.gateway, "No rounds yet")
	look("empty-agent", l.gateway+"/agent", "no credential")

	p := l.press()
	study := p.study("classifier", 0.861, 0.855, 0.861, 0.783, 0.872, 0.861, 0.842)
	p.open("survey", 3, func(r *harmony.Request) { r.Discipline = harmony.Psychology })
	panel := p.script.SeatAll()
	p.wait(48 * time.Hour)
	panel[0].Commit(R)
	panel[1].Replace("v3", 1)
	lapsed := p.publish()
	p.play("survey", func(r *harmony.Request) { r.Discipline = harmony.Psychology }, P, P, F)
	cheated := p.cheated()
	record := func(request chain.CID) string { return "record?hash=" + request.String() }
	look("record", l.gateway+"/"+record(study), "6 of 7 seats reproduced")
	look("lapsed", l.gateway+"/"+record(lapsed), "Gave its seat back")
	look("cheated", l.gateway+"/"+record(cheated), "committed twice")
	if *screenshots != "" {
		look("crowd", l.gateway+"/"+record(p.crowd()), "of 64 seats reproduced")
	}

	request := func(name string) chain.CID {
		submitted, err := l.Nodes[1].Submit(l.ctx, api.Submission{DataHash: deposit(name).String(), URL: "https://example.org/" + name, Validators: 3})
		l.must(err)
		return submitted.Request
	}
	joined := request("rainfall.tar.gz")
	request("a/very/long/path/" + deposit("").String() + deposit("").String())
	_, err := l.Nodes[0].Join(l.ctx, joined)
	l.must(err)
	l.must(l.Settle(l.ctx))
	look("open", home+record(joined), "Live")
	look("seal", home+"seal?hash="+joined.String(), "Observed value")
	look("abstain", home+"abstain?hash="+joined.String(), "Reason")
	look("due", home+"due", "Your verdict is due")
	look("find", home+"find", "3 seats free")
	look("publish", home+"publish", "More options")
	look("rounds", l.gateway, "survey.zip")
	look("agent", l.gateway+"/agent?agent="+roundtest.Key("colleague0").Agent().String(), "Validator 1")
	look("peers", l.gateway+"/peers", l.Nodes[1].Agent.String())
	look("locked", l.Nodes[0].URL+"/owner/none/due", "valid ui")
}
