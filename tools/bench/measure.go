package main

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"
)

// peerStartTime is for peers that listen before their children are ready.
const peerStartTime = 400 * time.Millisecond

// measurement is one round of one contender. For a launch or a command, p50 and p99 are its time and rate is launches a second.
type measurement struct {
	rate          float64
	p50, p99, cpu time.Duration // cpu is for each call
	peakBytes     uint64
	note          string // what else the scenario found
}

func (fx *fixture) measure(ctx context.Context, c contender, duration time.Duration) (f measurement, err error) {
	if fx.measureWith != nil {
		return fx.measureWith(ctx, fx, c, duration)
	}
	if fx.scale == 0 && fx.servers == "" && fx.document == "" {
		return fx.withClients(ctx, c, func(p *process, clients []*client) (measurement, error) { return fx.measureCalls(p, clients, duration) })
	}
	return fx.withProcess(ctx, c, func(p *process) (measurement, error) {
		switch {
		case fx.scale > 0:
			return fx.measureCommand(p)
		case fx.servers != "":
			return fx.measureRelaunch(p, c)
		}
		return fx.measureLaunch(p, c)
	})
}

// withProcess runs the contender for the time of measure. An error gets the end of its log.
func (fx *fixture) withProcess(ctx context.Context, c contender, measure func(*process) (measurement, error)) (measurement, error) {
	p, err := fx.start(ctx, c)
	if err != nil {
		return measurement{}, err
	}
	f, err := measure(p)
	log := p.stop()
	if err != nil {
		return f, fmt.Errorf("%w\n%s", err, log)
	}
	return f, nil
}

// withClients is withProcess with clients that are ready to make the scenario's call.
func (fx *fixture) withClients(ctx context.Context, c contender, measure func(*process, []*client) (measurement, error)) (measurement, error) {
	return fx.withProcess(ctx, c, func(p *process) (f measurement, err error) {
		if p.stdio == nil && c.isPeer {
			time.Sleep(peerStartTime)
		}
		var tool, arguments string
		clients := make([]*client, max(1, fx.clients))
		for i := range clients {
			clients[i], err = fx.connect(p, c, i)
			if err != nil {
				return f, err
			}
			defer clients[i].close()
			if i == 0 {
				tool, arguments, err = clients[0].chooseCall()
				if err != nil {
					return f, err
				}
			}
			clients[i].prepare("tools/call", tool, fmt.Sprintf(`"name":%q,"arguments":%s`, tool, arguments))
		}
		return measure(p, clients)
	})
}

// measureCommand counts the CPU time of the children too. It has no peak memory: the kernel's
// figure for a process that has ended includes that of the one that forked it.
func (fx *fixture) measureCommand(p *process) (measurement, error) {
	if err := p.cmd.Wait(); err != nil {
		return measurement{}, err
	}
	took, state := time.Since(p.started), p.cmd.ProcessState
	if !strings.Contains(p.log.String(), fx.want) {
		return measurement{}, fmt.Errorf("it did not print %q", fx.want)
	}
	return measurement{rate: 1 / took.Seconds(), p50: took, p99: took, cpu: state.UserTime() + state.SystemTime()}, nil
}

func (fx *fixture) measureLaunch(p *process, c contender) (f measurement, err error) {
	cl, err := fx.connect(p, c, 0)
	if err != nil {
		return f, err
	}
	_, arrived, err := cl.listTools()
	if err != nil {
		return f, err
	}
	took := arrived.Sub(p.started)
	f.rate, f.p50, f.p99 = 1/took.Seconds(), took, took
	f.cpu, f.peakBytes, err = p.usage()
	return f, err
}

func (fx *fixture) measureCalls(p *process, clients []*client, duration time.Duration) (f measurement, err error) {
	if fx.isFirst {
		duration = 0
	} else if _, err := generateLoad(clients, duration/4); err != nil { // warms up, and verifies each client's first reply
		return f, err
	}

	cpuBefore, _, err := p.usage()
	if err != nil {
		return f, err
	}
	start := time.Now()
	times, err := generateLoad(clients, duration)
	if err != nil {
		return f, err
	}
	return p.summarize(times, time.Since(start), cpuBefore)
}

// summarize gives the figures for steps that took these times, and elapsed in all. cpuBefore is the process's CPU time at their start.
func (p *process) summarize(times []time.Duration, elapsed, cpuBefore time.Duration) (f measurement, err error) {
	f.rate = float64(len(times)) / elapsed.Seconds()
	f.cpu, f.peakBytes, err = p.usage()
	f.cpu = (f.cpu - cpuBefore) / time.Duration(len(times))
	f.p50, f.p99 = percentiles(times)
	return f, err
}

func percentiles(times []time.Duration) (p50, p99 time.Duration) {
	slices.Sort(times)
	return times[len(times)/2], times[len(times)*99/100]
}

// generateLoad has each client call, at least once, until duration has passed. It returns how long each call took.
func generateLoad(clients []*client, duration time.Duration) ([]time.Duration, error) {
	var running errgroup.Group
	times, end := make([][]time.Duration, len(clients)), time.Now().Add(duration)
	for i, c := range clients {
		running.Go(func() error {
			for start := time.Now(); len(times[i]) == 0 || start.Before(end); {
				if err := c.call(); err != nil {
					return err
				}
				now := time.Now()
				times[i], start = append(times[i], now.Sub(start)), now
			}
			return nil
		})
	}
	err := running.Wait()
	return slices.Concat(times...), err
}
