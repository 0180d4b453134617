package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"
)

// runScenarios prints a Markdown table. "duckfly-mcp is" gives the first contender's rate over this one's.
func (s *settings) runScenarios(ctx context.Context, out io.Writer) error {
	fmt.Fprintln(out, "| Work | Contender | A second | p50 ms | p99 ms | CPU ms each | Peak MB | duckfly-mcp is | Note |\n|---|---|--:|--:|--:|--:|--:|--:|---|")
	var failures []error
	for _, sc := range s.scenarios() {
		sc.contenders = slices.DeleteFunc(slices.Clone(sc.contenders), func(c contender) bool { return !strings.Contains(c.name, s.contender) })
		if s.only.MatchString(sc.name) && ctx.Err() == nil {
			failures = append(failures, s.runScenario(ctx, sc, out))
		}
	}
	return errors.Join(append(failures, ctx.Err())...)
}

func (s *settings) runScenario(ctx context.Context, sc scenario, out io.Writer) error {
	fx, err := newFixture(s, sc)
	if err != nil {
		return err
	}
	defer fx.close()
	if sc.servers != "" {
		if err := fx.saveLists(ctx, s.binary); err != nil {
			return err
		}
	}
	rounds, failures := make([][]measurement, len(sc.contenders)), make([]error, len(sc.contenders))
	for round := range max(1, s.rounds) {
		for turn := range sc.contenders {
			i := (turn + round) % len(sc.contenders) // each round starts with another
			if failures[i] != nil {
				continue
			}
			f, err := fx.measure(ctx, sc.contenders[i], s.duration)
			rounds[i] = append(rounds[i], f)
			if err != nil {
				failures[i] = fmt.Errorf("%s, %s: %w", sc.name, sc.contenders[i].name, err)
			}
		}
	}
	for i, c := range sc.contenders {
		if failures[i] != nil {
			fmt.Fprintf(out, "| %s | %s | failed | | | | | | |\n", sc.name, c.name)
			continue
		}
		f, ratio := medians(rounds[i]), ""
		if i > 0 && failures[0] == nil {
			ratio = fmt.Sprintf("%.2fx", medians(rounds[0]).rate/f.rate)
		}
		fmt.Fprintf(out, "| %s | %s | %s | %s | %s | %s | %s | %s | %s |\n", sc.name, c.name,
			number(f.rate), milliseconds(f.p50), milliseconds(f.p99), milliseconds(f.cpu), megabytes(f.peakBytes), ratio, f.note)
	}
	return errors.Join(failures...)
}

func medians(rounds []measurement) measurement {
	return measurement{
		rate:      median(rounds, func(f measurement) float64 { return f.rate }),
		p50:       median(rounds, func(f measurement) time.Duration { return f.p50 }),
		p99:       median(rounds, func(f measurement) time.Duration { return f.p99 }),
		cpu:       median(rounds, func(f measurement) time.Duration { return f.cpu }),
		peakBytes: median(rounds, func(f measurement) uint64 { return f.peakBytes }),
		note:      rounds[len(rounds)-1].note,
	}
}

func median[T cmp.Ordered](rounds []measurement, field func(measurement) T) T {
	values := make([]T, len(rounds))
	for i, f := range rounds {
		values[i] = field(f)
	}
	slices.Sort(values)
	return values[len(values)/2]
}

func megabytes(bytes uint64) string {
	if bytes == 0 {
		return ""
	}
	return fmt.Sprintf("%.0f", float64(bytes)/mb)
}

func milliseconds(d time.Duration) string { return number(d.Seconds() * 1000) }

// number keeps about three digits.
func number(value float64) string {
	decimals := 0
	for bound := 100.0; value < bound && decimals < 3; bound /= 10 {
		decimals++
	}
	return fmt.Sprintf("%.*f", decimals, value)
}
