//go:build !linux || race

package worker

// residentBytes returns 0, which leaves a worker's memory to its own watch. The race detector
// takes several times the heap's memory, so under it the figure would mean nothing.
func residentBytes(int) int64 { return 0 }
