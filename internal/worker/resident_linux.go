//go:build !race

package worker

import (
	"fmt"
	"os"
)

// residentBytes returns the memory that a process has filled, without its mapped files, or 0 if that is not known.
func residentBytes(pid int) int64 {
	var size, resident, shared int64
	text, _ := os.ReadFile(fmt.Sprintf("/proc/%d/statm", pid))
	_, _ = fmt.Sscan(string(text), &size, &resident, &shared)
	return (resident - shared) * int64(os.Getpagesize())
}
