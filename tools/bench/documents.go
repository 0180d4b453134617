package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/duckfly-mcp/duckfly-mcp/spec"
)

const (
	overlayFlag = ` --overlay "$XDG_STATE_HOME/overlay.json"`
	noReload    = "no reload"
)

// documentScenarios time overlays and reloads, on generated documents and on those of --document.
func (s *settings) documentScenarios() []scenario {
	var all []scenario
	for _, operations := range []int{120, 1200, 12_000} {
		for _, sc := range scenariosOfDocument(fmt.Sprint(operations, " operations"), "") {
			measure := sc.measureWith
			sc.measureWith = func(ctx context.Context, fx *fixture, c contender, duration time.Duration) (measurement, error) {
				if err := os.WriteFile(fx.documentPath(), []byte(largeDocument("/", operations)), 0o600); err != nil {
					return measurement{}, err
				}
				return measure(ctx, fx, c, duration)
			}
			all = append(all, sc)
		}
	}
	for _, document := range s.documents {
		all = append(all, scenariosOfDocument(filepath.Base(document), document)...)
	}
	return all
}

func scenariosOfDocument(name, document string) []scenario {
	const launch, serve = apiCommand + " --mode stdio", apiCommand + " --reload off" + overlayFlag
	overlays := []contender{{name: "none", command: launch}}
	for _, count := range []string{"1", "1000"} {
		for _, kind := range []string{"name", "filter", "descendant"} {
			overlays = append(overlays, contender{name: count + " by " + kind, command: launch + overlayFlag})
		}
	}
	all := []scenario{
		{name: "overlay, ", measureWith: measureOverlay, contenders: overlays},
		{name: "reload, ", measureWith: measureReload, contenders: duckfly(serve), clients: 1},
		{name: "reload beside calls, ", measureWith: measureCallsBesideReloads, clients: 1 + usualClients,
			contenders: []contender{{name: noReload, command: serve}, {name: "reloading all the time", command: serve}}},
	}
	for i := range all {
		all[i].name += name
		all[i].document, all[i].tool, all[i].replyBytes = document, "getItems", kb
	}
	return all
}

func (fx *fixture) documentPath() string {
	return cmp.Or(fx.document, filepath.Join(fx.folder, "api.json"))
}

func (fx *fixture) writeOverlay(actions ...string) error {
	text := `{"overlay":"1.1.0","actions":[` + strings.Join(actions, ",") + "]}"
	return os.WriteFile(filepath.Join(fx.folder, "overlay.json"), []byte(text), 0o600)
}

// measureOverlay times a launch with the overlay that the contender's name describes. The launch fails
// if an action matches nothing.
func measureOverlay(ctx context.Context, fx *fixture, c contender, _ time.Duration) (measurement, error) {
	api, err := spec.Load(ctx, fx.documentPath(), spec.Options{})
	if err != nil {
		return measurement{}, err
	}
	count, kind := 0, ""
	_, _ = fmt.Sscanf(c.name, "%d by %s", &count, &kind) // "none" has no actions
	actions := make([]string, count)
	for i := range actions {
		op := api.Operations[i%len(api.Operations)]
		target := map[string]string{
			"name":       fmt.Sprintf("$.paths['%s'].%s", op.Path, strings.ToLower(op.Method)),
			"filter":     fmt.Sprintf("$.paths.*[?@.operationId == '%s']", op.ID),
			"descendant": fmt.Sprintf("$..[?@.operationId == '%s']", op.ID),
		}[kind]
		actions[i] = fmt.Sprintf(`{"target":%q,"update":{"summary":"Action %d"}}`, target, i)
	}
	if err := fx.writeOverlay(actions...); err != nil {
		return measurement{}, err
	}
	return fx.withProcess(ctx, c, func(p *process) (measurement, error) { return fx.measureLaunch(p, c) })
}

// writeVersion adds two operations to any document: getItems, and one that is named after the version.
func (fx *fixture) writeVersion(version int) error {
	return fx.writeOverlay(fmt.Sprintf(`{"target":"$.paths","update":{"/items":{"get":{"operationId":"getItems"}},"/new":{"get":{"operationId":"version%d"}}}}`, version))
}

// reload returns the time from SIGHUP until the version's new tool answers.
func (fx *fixture) reload(p *process, probe *client, version int) (time.Duration, error) {
	const pollTime, patience = 2 * time.Millisecond, 10 * time.Second
	tool := fmt.Sprint("version", version)
	probe.prepare("tools/call", tool, fmt.Sprintf(`"name":%q`, tool))
	if err := fx.writeVersion(version); err != nil {
		return 0, err
	}
	start := time.Now()
	if err := p.cmd.Process.Signal(syscall.SIGHUP); err != nil {
		return 0, err
	}
	for probe.call() != nil {
		if time.Since(start) > patience {
			return 0, errors.New("the new tool did not appear")
		}
		time.Sleep(pollTime)
	}
	return time.Since(start), nil
}

func measureReload(ctx context.Context, fx *fixture, c contender, duration time.Duration) (measurement, error) {
	if err := fx.writeVersion(0); err != nil {
		return measurement{}, err
	}
	return fx.withClients(ctx, c, func(p *process, clients []*client) (f measurement, err error) {
		cpuBefore, _, err := p.usage()
		if err != nil {
			return f, err
		}
		var times []time.Duration
		start := time.Now()
		for len(times) == 0 || time.Since(start) < duration {
			took, err := fx.reload(p, clients[0], len(times)+1)
			if err != nil {
				return f, err
			}
			times = append(times, took)
		}
		f, err = p.summarize(times, time.Since(start), cpuBefore)
		f.rate = 1 / f.p50.Seconds()
		return f, err
	})
}

// measureCallsBesideReloads has one client reload without a pause, while the others call.
func measureCallsBesideReloads(ctx context.Context, fx *fixture, c contender, duration time.Duration) (measurement, error) {
	if err := fx.writeVersion(0); err != nil {
		return measurement{}, err
	}
	return fx.withClients(ctx, c, func(p *process, clients []*client) (measurement, error) {
		calling, stop := context.WithCancel(ctx)
		var reloading errgroup.Group
		reloads := 0
		reloading.Go(func() (err error) {
			for c.name != noReload && calling.Err() == nil && err == nil {
				reloads++
				_, err = fx.reload(p, clients[0], reloads)
			}
			return err
		})
		f, err := fx.measureCalls(p, clients[1:], duration)
		stop()
		err = errors.Join(err, reloading.Wait())
		f.note = fmt.Sprint("reloads: ", reloads)
		return f, err
	})
}
