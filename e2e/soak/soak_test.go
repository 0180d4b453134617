// Package soak_test keeps the real binary busy, with an API that misbehaves and with all of its features at
// once. DUCKFLY_TEST_SOAK_CALLS sets the number of calls:
//
//	DUCKFLY_TEST_SOAK_CALLS=500000 go test -v ./e2e/soak
package soak_test

import (
	"cmp"
	"fmt"
	"net/http"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/duckfly-mcp/duckfly-mcp/tools/testkit"
)

const (
	callers  = 32
	mebibyte = 1 << 20
	// sampleEvery is the number of calls between two readings of the server's memory.
	sampleEvery = 200
	// callsToShowALeak is the shortest run that is worth the seconds it takes to find the live heap.
	callsToShowALeak = 20_000
)

// A trial is one kind of call.
type trial struct {
	behaviour, filter string
	// every is how rare it is. Primes keep the kinds from falling into step.
	every   int
	isError bool
	// answers are what the result may hold, with ID for the call's number. One must be there.
	answers []string
}

func trialOf(id int) trial {
	// A slow machine may run out of time before it has read 64 MiB.
	tooLong := []string{"longer than 64 MiB", "--timeout"}
	for i, t := range []trial{
		{"stall", "", 2003, true, []string{"No reply: the time ran out"}},
		{"stall-in-body", "", 2011, true, []string{"could not be read to its end: the time ran out"}},
		{"endless", "", 5003, true, tooLong},
		{"bomb", "", 5009, true, tooLong},
		{"long", "", 499, false, []string{`"body":{"id":ID,"items":["one of many items",`}},
		{"small", "{echo: .id}", 101, false, []string{`"body":{"echo":ID}`}},
		{"half-chunked", "", 53, true, []string{"could not be read to its end"}},
		{"half", "", 47, true, []string{"could not be read to its end"}},
		{"reset", "", 43, true, []string{"No reply"}},
		{"refusal", "", 19, true, []string{`"status":503,`, `"body":{"id":ID}`}},
	} {
		if id%t.every == i+1 {
			return t
		}
	}
	return trial{"small", "", 1, false, []string{`"status":200,"body":{"id":ID}`}}
}

type soak struct {
	watched
	client *testkit.Client
	// oneFilter keeps the server to one jq worker, so that its descriptors can be counted exactly.
	oneFilter sync.Mutex
}

func (s *soak) call(id int, trial trial) {
	if trial.filter != "" {
		s.oneFilter.Lock()
		defer s.oneFilter.Unlock()
	}
	arguments := fmt.Sprintf(`{"behaviour":%q,"id":"%d","_jq":%q}`, trial.behaviour, id, trial.filter)
	replies := s.client.Do(http.MethodPost, testkit.Request(id, "tools/call", testkit.CallParams("ask", arguments))).All()
	if len(replies) != 1 || string(replies[0].ID) != strconv.Itoa(id) {
		s.t.Errorf("call %d (%s) got %.500s", id, trial.behaviour, fmt.Sprint(replies))
		return
	}
	result := replies[0].Tool(s.t)
	holds := func(answer string) bool {
		return strings.Contains(result.Text(), strings.ReplaceAll(answer, "ID", strconv.Itoa(id)))
	}
	if result.IsError != trial.isError || !holds(`/`+trial.behaviour+`/ID"`) || !slices.ContainsFunc(trial.answers, holds) {
		s.t.Errorf("call %d (%s) got %.500s", id, trial.behaviour, replies[0].Raw)
	}
}

// run makes the calls with the numbers from first up to end, and returns the most MiB that were resident.
func (s *soak) run(first, end int) float64 {
	resident := make([]float64, end/sampleEvery+1)
	var taken atomic.Int64
	next := func() int { return first + int(taken.Add(1)) - 1 }
	var group sync.WaitGroup
	for range callers {
		group.Go(func() {
			for id := next(); id < end && !s.t.Failed(); id = next() {
				s.call(id, trialOf(id))
				if id%sampleEvery == 0 {
					resident[id/sampleEvery] = s.metrics()["process_resident_memory_bytes"]
				}
			}
		})
	}
	group.Wait()
	return slices.Max(resident) / mebibyte
}

// size returns the number of calls that the soak against the faulty API makes.
func size(t *testing.T) int {
	calls, err := strconv.Atoi(cmp.Or(os.Getenv("DUCKFLY_TEST_SOAK_CALLS"), "2000"))
	if err != nil || calls < 4*sampleEvery {
		t.Fatalf("DUCKFLY_TEST_SOAK_CALLS must be a number from %d up", 4*sampleEvery)
	}
	return calls
}

func TestAFaultyAPI(t *testing.T) {
	t.Parallel()
	calls := size(t)
	api := startAPI(t, calls)
	server := testkit.Serve(t, "--spec", testkit.WriteFile(t, "api.json", document), "--upstream", api.URL, "--timeout", "2s")
	s := &soak{watched: watched{t, server}, client: testkit.NewClient(t, server.URL).Initialize("{}")}
	hangUp := func() {
		s.client.HTTP.CloseIdleConnections()
		api.CloseClientConnections()
	}
	s.call(0, trial{behaviour: "small", filter: ".id", answers: []string{`"body":0`}})
	hangUp()
	before := s.metrics()

	var peaks, live [2]float64
	for half, span := range [][2]int{{1, calls / 2}, {calls / 2, calls}} {
		peaks[half] = s.run(span[0], span[1])
		if calls >= callsToShowALeak {
			live[half] = s.liveHeap(func() { s.call(0, trial{behaviour: "small", filter: `"x" * 5e5`, answers: []string{`"body":"xxx`}}) })
		}
	}
	if t.Failed() {
		return
	}
	t.Logf("MiB in each half: most resident %.0f, live heap afterwards %.1f", peaks, live)
	if live[1] > live[0]+4 || peaks[1] > 2*peaks[0] {
		t.Error("memory grew")
	}

	for id := 1; id < calls; id++ {
		times := api.arrivals[id].Load()
		least, most := int32(1), int32(1)
		switch trialOf(id).behaviour {
		case "refusal", "half", "half-chunked":
			least, most = 4, 4
		case "reset": // a try that breaks a kept connection is made again on a new one
			least, most = 4, 8
		}
		if times < least || times > most {
			t.Fatalf("call %d (%s) reached the API %d times", id, trialOf(id).behaviour, times)
		}
	}
	testkit.Eventually(t, "the server has hung up on every stalled and endless reply", func() bool { return api.open.Load() == 0 })
	hangUp()
	s.awaitRest(before, "go_goroutines", "process_open_fds", "duckfly_calls_in_flight", "duckfly_call_bytes")
}
