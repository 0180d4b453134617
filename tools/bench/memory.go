package main

import (
	"context"
	"fmt"
	"time"

	"github.com/prometheus/procfs"
)

// memoryScenarios show the memory of a server and its workers before a burst of large replies, and 30 s after it.
func memoryScenarios() []scenario {
	all := []scenario{
		{name: "stdio, whole replies", contenders: duckfly(uncutCommand + " --mode stdio")},
		{name: "whole replies", clients: usualClients, contenders: duckfly(uncutCommand)},
		{name: "default settings", clients: usualClients, contenders: duckfly(apiCommand), want: `"truncated"`},
		{name: "_jq", clients: usualClients, contenders: duckfly(apiCommand), tool: "getItems", arguments: `{"_jq":".items | length"}`, want: `"status":200`},
		{name: "bridge", clients: usualClients, contenders: duckfly(bridgeCommand)},
	}
	for i := range all {
		all[i].name, all[i].replyBytes, all[i].measureWith = "memory: "+all[i].name+", 10 MB", 10*mb, measureMemory
	}
	return all
}

func measureMemory(ctx context.Context, fx *fixture, c contender, duration time.Duration) (measurement, error) {
	const restTime = 30 * time.Second
	return fx.withClients(ctx, c, func(p *process, clients []*client) (f measurement, err error) {
		before, err := residentBytes(p.cmd.Process.Pid)
		if err != nil {
			return f, err
		}
		f, err = fx.measureCalls(p, clients, duration)
		if err != nil {
			return f, err
		}
		time.Sleep(restTime)
		after, err := residentBytes(p.cmd.Process.Pid)
		f.note = fmt.Sprintf("%s MB before, %s MB after 30 s", megabytes(before), megabytes(after))
		return f, err
	})
}

// residentBytes counts a process, and those of its children that run the same program.
func residentBytes(pid int) (total uint64, err error) {
	server, err := procfs.NewProc(pid)
	if err != nil {
		return 0, err
	}
	program, err := server.Executable()
	if err != nil {
		return 0, err
	}
	all, err := procfs.AllProcs()
	for _, proc := range all {
		stat, _ := proc.Stat() // A process that ends meanwhile is only left out.
		if own, _ := proc.Executable(); own == program && (stat.PID == pid || stat.PPID == pid) {
			total += uint64(stat.ResidentMemory())
		}
	}
	return total, err
}
