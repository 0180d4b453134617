package main

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"
)

// ownGet is how our scripts read the mock API. A peer's is given with --peer-get.
const ownGet = `args => call("getItems", args)`

// These scripts make scriptCalls calls, and check each reply.
const (
	scriptCalls = 1000
	callsInTurn = `for (let page = 0; page < 1000; page++) if (!(await get({page})).items.length) return; return "done"`
	callsAtOnce = `const pages = await Promise.all(Array.from({length: 1000}, (_, page) => get({page}))); return pages.every(p => p.items.length) && "done"`
)

const plainCalls = "plain calls"

// scriptScenarios give each contender the same code, which reads the API through a function named get.
func (s *settings) scriptScenarios() []scenario {
	all := []scenario{
		{name: "the first", replyBytes: kb, code: `return "done"`, isFirst: true},
		{name: "1,000 calls", replyBytes: kb, code: callsInTurn},
	}
	for _, size := range []int{mb, 10 * mb} {
		all = append(all, scenario{
			name: "filter " + sizeName(size), replyBytes: size,
			code: `const ids = (await get({})).items.filter(item => item.active).map(item => item.id); return ids.length > 1000 && "done"`,
		})
	}
	for i := range all {
		all[i].name, all[i].want = "script: "+all[i].name, "done"
		all[i].contenders = append(duckfly(apiCommand+" --mode stdio"), s.peers["script"]...)
	}
	return append(all,
		besidePlainCalls("one after another, stdio", callsInTurn, 0),
		besidePlainCalls("one after another, HTTP", callsInTurn, 1),
		besidePlainCalls("8 at once, HTTP", callsAtOnce, 8))
}

// besidePlainCalls sets one script beside that many clients which make its calls themselves.
func besidePlainCalls(name, code string, clients int) scenario {
	command := apiCommand
	if clients == 0 {
		command += " --mode stdio"
	}
	return scenario{
		name: "script beside plain calls: " + name, replyBytes: kb, code: code, want: "done", clients: min(clients, 1),
		contenders: append(duckfly(command), contender{name: plainCalls, command: command}),
		measureWith: func(ctx context.Context, fx *fixture, c contender, duration time.Duration) (measurement, error) {
			own := *fx
			own.measureWith = nil
			if c.name != plainCalls {
				return own.measure(ctx, c, duration)
			}
			own.code, own.want, own.clients = "", "", clients
			each, err := own.measure(ctx, c, duration)
			if err != nil {
				return each, err
			}
			mean := time.Duration(scriptCalls / each.rate * float64(time.Second))
			return measurement{
				rate: each.rate / scriptCalls, p50: mean, p99: mean, cpu: each.cpu * scriptCalls, peakBytes: each.peakBytes,
				note: "the mean time of 1,000 calls",
			}, nil
		},
	}
}

// chooseScript returns the call that runs the scenario's code.
func (c *client) chooseScript() (tool, arguments string, err error) {
	names, _, err := c.listTools()
	if err != nil {
		return "", "", err
	}
	tool, get := "api__read_script", ownGet
	if !slices.Contains(names, tool) {
		tool, get = "execute", c.fixture.peerGet
	}
	if !slices.Contains(names, tool) {
		return "", "", fmt.Errorf("none of the tools %s runs a script", strings.Join(names, ", "))
	}
	return tool, fmt.Sprintf(`{"code":%q}`, "const get = "+get+"; "+c.fixture.code), nil
}
