package api_test

import (
	"bufio"
	"encoding/json"
	"net/http"
	"strings"
	"testing"
	"time"

	"example.org/valid/chain"
	"example.org/valid/harmony"
	"example.org/valid/internal/api"
)

func TestARoundsEventsShowAVerdictOnlyOnceItIsRevealed(t *testing.T) {
	t.Parallel()
	nodes := newLab(t, 3).Nodes
	request := submit(t, nodes[0], submission(2))
	// The reader is at the very node that has the first verdict on its disk.
	reader := &api.Client{URL: nodes[1].Daemon.Gateway}

	committed, phase := 0, harmony.Phase("")
	for view, err := range reader.Events(t.Context(), request) {
		must(t, err)
		text, _ := json.Marshal(view)
		if shown := strings.Contains(string(text), "secret"); shown && committed < 2 || !shown && view.Phase.Ended() {
			t.Errorf("after %d commitments, got %s", committed, text)
		}
		if phase = view.Phase; committed < 2 && len(view.Commitments) == committed {
			committed++
			commit(t, nodes[committed], request, "secret")
		}
	}
	if phase != harmony.PhaseComplete {
		t.Errorf("the stream ended at %q", phase)
	}

	url := reader.URL + "/events?hash=" + request.String()
	if h, body := get(t, url); h.Get("Content-Type") != "text/event-stream" || !strings.Contains(string(body), "event: round\nid: end\ndata: {") {
		t.Errorf("an ended round: got %v %s", h, body)
	}
	if h, _ := get(t, url, "Last-Event-ID: end"); h.status != http.StatusNoContent {
		t.Errorf("a browser that reconnects got %d", h.status)
	}
	if h, _ := get(t, reader.URL+"/events?hash="+chain.CID{1}.String()); h.status != http.StatusNotFound {
		t.Errorf("an unknown round: got %d", h.status)
	}
}

func TestARoundsEventsFollowItsDeadlines(t *testing.T) {
	t.Parallel()
	n := newLab(t, 1).Nodes[0]
	sub := submission(1)
	sub.CommitBy, sub.RevealBy = "2s", "1h"
	request := submit(t, n, sub)
	for view, err := range n.Events(t.Context(), request) {
		must(t, err)
		if view.Phase != harmony.PhaseSeating {
			if view.Phase != harmony.PhaseClosing || time.Now().Before(view.CommitBy.UTC()) {
				t.Errorf("got %s", view.Phase)
			}
			return
		}
	}
	t.Error("the stream ended")
}

func TestTheEventsOfAllRoundsTellOfANewRequest(t *testing.T) {
	t.Parallel()
	nodes := newLab(t, 2).Nodes
	req, err := http.NewRequestWithContext(t.Context(), http.MethodGet, nodes[1].URL+"/events", nil)
	must(t, err)
	resp, err := http.DefaultClient.Do(req) // which returns once the node has subscribed it
	must(t, err)
	defer func() { _ = resp.Body.Close() }()

	request := submit(t, nodes[0], submission(1))
	for lines := bufio.NewScanner(resp.Body); lines.Scan(); {
		if strings.HasPrefix(lines.Text(), `data: {"request":"`+request.String()) {
			return
		}
	}
	t.Error("the stream ended")
}
