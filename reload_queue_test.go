package duckfly

import (
	"testing"
	"testing/synctest"
	"time"

	"github.com/duckfly-mcp/duckfly-mcp/catalog"
)

// checkAfterWrite runs the check that is due, if any, and lets it take that long on the test's clock.
func checkAfterWrite(q *checkQueue, cause catalog.RefreshCause, length time.Duration) (wasDue bool) {
	if q.afterWrite(cause) == nil {
		return false
	}
	<-q.wake
	q.runNext(func(checkScope) error {
		time.Sleep(length)
		return nil
	})
	return true
}

func TestChecksEndAMinuteAfterTheLastWrite(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		q := &checkQueue{wake: make(chan struct{}, 1)}
		q.recordWrite()
		for i, want := range []bool{true, true, true, false} {
			if got := checkAfterWrite(q, catalog.BeforeSearch, 0); got != want {
				t.Errorf("after %d s, a check is due: %v", 40*i, got)
			}
			time.Sleep(40 * time.Second)
		}
	})
}

func TestSlowChecksTakeAFifthOfTheTime(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		q := &checkQueue{wake: make(chan struct{}, 1)}
		checks := 0
		for range 1000 {
			q.recordWrite()
			if checkAfterWrite(q, catalog.BeforeSearch, time.Second) {
				checks++
			} else {
				time.Sleep(time.Second)
			}
		}
		if checks < 200 || checks > 210 {
			t.Errorf("checks took %d s of 1000", checks)
		}
		for range 10 {
			if !checkAfterWrite(q, catalog.UnknownName, time.Second) {
				t.Fatal("an unknown name got no check")
			}
		}
	})
}
