package api

import (
	"context"
	"net/http"

	"github.com/danielgtaylor/huma/v2"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"example.org/valid/internal/node"
)

// Health is the answer of GET /health.
type Health struct {
	Healthy  bool     `json:"healthy"`
	Problems []string `json:"problems"`
}

type healthOutput struct {
	Status int
	Body   Health
}

func (s *Server) addHealth(api huma.API) {
	register(api, get("/health", "200 if the node can do its work, and else 503 with the reasons"), func(context.Context, *Patience) (*healthOutput, error) {
		problems := s.node.Condition().Problems
		if len(problems) > 0 {
			return &healthOutput{http.StatusServiceUnavailable, Health{false, problems}}, nil
		}
		return &healthOutput{http.StatusOK, Health{true, problems}}, nil
	})
}

func (s *Server) metrics() http.Handler {
	registry := prometheus.NewRegistry()
	registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}), nodeCollector{s.node})
	return promhttp.HandlerFor(registry, promhttp.HandlerOpts{})
}

// nodeCollector has no metric by outcome, which could give a sealed verdict away.
type nodeCollector struct{ node *node.Node }

// Describe leaves the collector unchecked, so that registering it reads nothing.
func (nodeCollector) Describe(chan<- *prometheus.Desc) {}

func (c nodeCollector) Collect(out chan<- prometheus.Metric) {
	status, err := c.node.Status()
	if err != nil {
		out <- prometheus.NewInvalidMetric(prometheus.NewInvalidDesc(err), err)
		return
	}
	emit := func(kind prometheus.ValueType, name, help string, value float64) {
		out <- prometheus.MustNewConstMetric(prometheus.NewDesc("valid_"+name, help, nil, nil), kind, value)
	}
	gauge := func(name, help string, value float64) { emit(prometheus.GaugeValue, name, help, value) }
	flag := func(name, help string, set bool) { gauge(name, help, map[bool]float64{true: 1}[set]) }
	counter := func(name, help string, count uint64) {
		emit(prometheus.CounterValue, name+"_total", help, float64(count))
	}

	flag("healthy", "1 if /health answers 200.", len(status.Problems) == 0)
	flag("reachable", "1 if a peer can dial this node.", status.Reachable != nil && *status.Reachable)
	flag("caught_up", "1 if its chain and its rounds have been compared with its peers'.", status.CaughtUp)
	flag("replicated", "1 if every copy that it owes its peers is placed.", status.Replicated)
	gauge("peers", "Connected peers.", float64(status.Peers))
	gauge("chain_length", "Actions on this node's chain.", float64(status.ChainLength))
	gauge("rounds_open", "Rounds in which this node has a part to play.", float64(len(status.Rounds)))
	gauge("verdicts_owed", "Seats that this node holds and has still to commit for.", float64(status.VerdictsOwed))
	gauge("outbox", "Values whose copies are not all placed.", float64(status.Outbox))
	gauge("stored_bytes", "What counts toward --max-storage.", float64(status.StoredBytes))
	gauge("max_stored_bytes", "--max-storage.", float64(status.MaxBytes))
	gauge("clock_ahead_seconds", "How far its clock leads most of its neighbours'.", float64(status.ClockAheadMS)/1000)

	stats := c.node.Stats()
	counter("peer_calls", "Calls served for peers.", stats.Calls)
	counter("peer_calls_throttled", "Calls that waited for a peer's rate limit.", stats.Throttled)
	counter("items_taken", "Values that peers published and this node acknowledged.", stats.Taken)
	counter("items_refused", "Values that peers published and this node refused.", stats.Refused)
	counter("repair_slots_offered", "Copies that repair compared with a holder.", stats.Offered)
	counter("repair_slots_handed", "Copies that repair gave to a holder.", stats.Handed)
}
