package web

import (
	"cmp"
	"math"
	"slices"
	"strconv"

	"example.org/valid/internal/audit"
)

// A plot sets each value against the claim's bar, and the researcher's.
type plot struct {
	Metric string
	Rows   []plotRow
	Ticks  []tick
	// Bar is nil without a claim, and Researcher without that value.
	Bar        *bar
	Researcher *percent
	Dense      bool
}

type plotRow struct {
	who
	Glyph string
	Value float64
	At    percent
	// Passes is nil without a claim.
	Passes *bool
}

type tick struct {
	At    percent
	Label string
}

// A bar is a threshold, and the stretch that clears it.
type bar struct {
	At, From, Width percent
	Label           string
}

// newPlot returns nil if no validator gave a value.
func newPlot(r *audit.Report) *plot {
	verdicts := r.Verdicts
	if r.Record == nil {
		verdicts = r.Uncounted
	}
	p := &plot{Dense: len(verdicts) > denseRows}
	for _, v := range verdicts {
		value := v.Observed
		if v.Run != nil {
			value = cmp.Or(value, v.Run.Value)
		}
		if value != nil {
			p.Rows = append(p.Rows, plotRow{who: whoGave(v), Glyph: string(v.Outcome), Value: *value, Passes: v.PassesBar})
		}
	}
	if len(p.Rows) == 0 {
		return nil
	}
	slices.SortStableFunc(p.Rows, func(a, b plotRow) int { return cmp.Compare(b.Value, a.Value) })
	if run := r.Run; run != nil && run.Bundled != nil && run.Value != nil {
		p.Rows = slices.Insert(p.Rows, 0, plotRow{who: who{r.Researcher, "Researcher"}, Glyph: "researcher", Value: *run.Value, Passes: run.PassesBar})
		p.Researcher = &p.Rows[0].At
	}

	var values []float64
	for _, row := range p.Rows {
		values = append(values, row.Value)
	}
	var threshold float64
	if r.Claim != nil {
		threshold, _ = r.Claim.Manifest.Threshold.Float64() // a valid manifest's is finite
		values = append(values, threshold)
	}
	axis := scale{slices.Min(values), slices.Max(values), 12, 88}
	for i, row := range p.Rows {
		p.Rows[i].At = axis.at(row.Value)
	}
	p.Ticks = ticksOf(axis)
	if r.Claim != nil {
		m := r.Claim.Manifest
		p.Metric, p.Bar = m.Metric, &bar{At: axis.at(threshold), Label: m.Comparator + " " + m.Threshold.String()}
		switch m.Comparator[0] {
		case '>':
			p.Bar.From, p.Bar.Width = p.Bar.At, 100-p.Bar.At
		case '<':
			p.Bar.Width = p.Bar.At
		}
	}
	return p
}

// ticksOf marks a few round numbers along an axis.
func ticksOf(axis scale) (ticks []tick) {
	const most = 5
	add := func(value float64) {
		// Adding zero turns -0 into 0, and twelve digits drop the noise of the product.
		ticks = append(ticks, tick{axis.at(value), strconv.FormatFloat(value+0, 'g', 12, 64)})
	}
	rough := axis.high/most - axis.low/most
	step := math.Pow(10, math.Floor(math.Log10(rough)))
	for _, multiple := range []float64{1, 2, 5, 10} {
		if step*multiple > rough {
			step *= multiple
			break
		}
	}
	first := math.Ceil(axis.low / step)
	for i := 0.0; i < most && (first+i)*step <= axis.high && first+1 > first; i++ {
		add((first + i) * step)
	}
	if len(ticks) == 0 {
		add(axis.low)
	}
	return ticks
}
