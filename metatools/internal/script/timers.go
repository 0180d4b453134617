package script

import (
	"slices"
	"sort"
	"time"

	"github.com/dop251/goja"
)

// timerQueue holds a script's timers.
type timerQueue struct {
	timers []timer // the next one first
	lastID int
}

type timer struct {
	id  int
	due time.Time
	run goja.Callable
}

// add returns the timer's id. Of timers that are due together, the older runs first.
func (q *timerQueue) add(run goja.Callable, delay time.Duration) int {
	q.lastID++
	added := timer{q.lastID, time.Now().Add(delay), run}
	at := sort.Search(len(q.timers), func(i int) bool { return q.timers[i].due.After(added.due) })
	q.timers = slices.Insert(q.timers, at, added)
	return added.id
}

func (q *timerQueue) remove(id int) {
	q.timers = slices.DeleteFunc(q.timers, func(t timer) bool { return t.id == id })
}

func (q *timerQueue) isEmpty() bool { return len(q.timers) == 0 }

func (q *timerQueue) next() time.Time { return q.timers[0].due }

func (q *timerQueue) take() goja.Callable {
	run := q.timers[0].run
	q.timers = q.timers[1:]
	return run
}
