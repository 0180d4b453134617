package process

import (
	"bytes"
	"os"
	"strconv"

	"golang.org/x/sys/unix"
)

// awaitExit waits in the poller, where os.Process.Wait would hold a thread for
// each child. On a kernel older than 5.3 it returns at once, and leaves it to Wait.
func awaitExit(pid int) {
	fd, err := unix.PidfdOpen(pid, 0)
	if err != nil {
		return
	}
	_ = unix.SetNonblock(fd, true)
	file := os.NewFile(uintptr(fd), "pidfd")
	defer file.Close()
	if conn, err := file.SyscallConn(); err == nil {
		_ = conn.Read(func(uintptr) bool {
			ready, err := unix.Poll([]unix.PollFd{{Fd: int32(fd), Events: unix.POLLIN}}, 0)
			return ready > 0 || err != nil
		})
	}
}

// listProcesses returns the live processes that may be descendants of our children.
func listProcesses(since int64) []processInfo {
	dir, err := os.Open("/proc")
	if err != nil {
		return nil
	}
	defer dir.Close()
	names, _ := dir.Readdirnames(0)
	var all []processInfo
	for _, name := range names {
		if info, ok := readStat(name); ok {
			all = append(all, info)
		}
	}
	all = candidates(all, since)
	for i := range all {
		environ, _ := os.ReadFile("/proc/" + strconv.Itoa(all[i].pid) + "/environ")
		all[i].mark = markIn(environ)
	}
	return all
}

func ownStart() int64 {
	info, _ := readStat(strconv.Itoa(os.Getpid()))
	return info.started
}

// readStat reads /proc/PID/stat, as proc(5) lays it out.
func readStat(name string) (processInfo, bool) {
	pid, err := strconv.Atoi(name)
	if err != nil {
		return processInfo{}, false
	}
	stat, _ := os.ReadFile("/proc/" + name + "/stat")
	fields := bytes.Fields(stat[bytes.LastIndexByte(stat, ')')+1:])
	const state, parent, group, session, threads, started = 0, 1, 2, 3, 17, 19
	if len(fields) <= started {
		return processInfo{}, false
	}
	number := func(field int) int {
		n, _ := strconv.Atoi(string(fields[field]))
		return n
	}
	dead := fields[state][0] == 'Z' && number(threads) <= 1
	return processInfo{
		identity: identity{pid, int64(number(started))},
		parent:   number(parent), group: number(group), session: number(session),
	}, !dead
}
