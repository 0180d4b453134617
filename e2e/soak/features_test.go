package soak_test

import (
	"fmt"
	"os"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/duckfly-mcp/duckfly-mcp/tools/testkit"
)

const (
	// callsPerRound is how much of the soak's size makes one round.
	callsPerRound = 500
	// In a round, each server has this many users, and each user does every task once.
	users = 4
	// descriptorsPerWorker are its three pipes and its handle.
	descriptorsPerWorker = 4
	// mostKeptFiles hold the 200 MiB of kept replies, at 16 MiB each, with a partly used one at each end of two queues.
	mostKeptFiles = 16
)

var keptID = regexp.MustCompile(`"result":("\w+")`)

// mode is a server of the shop, in API mode or as a bridge.
type mode struct {
	watched
	client *testkit.Client
	// own and shop start the names of the server's tools and of the shop's.
	own, shop string
	// firstOrder is the id of a kept write's reply, which must outlast all that is kept after it.
	firstOrder string
}

// expect calls a tool, and returns the result's text if it is as wanted.
func (m *mode) expect(tool, arguments string, isError bool, want string) string {
	result := m.client.Call(tool, arguments)
	if result.IsError != isError || !strings.Contains(result.Text(), want) {
		m.t.Errorf("%s %s gave %.600s, want %s", tool, arguments, result.Text(), want)
		return ""
	}
	return result.Text()
}

func (m *mode) script(kind, code string, isError bool, want string) {
	m.expect(m.own+kind+"_script", fmt.Sprintf(`{"code":%q}`, strings.ReplaceAll(code, "SHOP", m.shop)), isError, want)
}

// kept returns the id that a result gives, as JSON.
func kept(text string) string {
	if match := keptID.FindStringSubmatch(text); match != nil {
		return match[1]
	}
	return "null"
}

func (m *mode) open(id, filter, want string) {
	m.expect(m.own+"result", fmt.Sprintf(`{"result":%s,"_jq":%q}`, id, filter), false, `"body":`+want)
}

// order returns the id of its kept reply.
func (m *mode) order(id string) string {
	return kept(m.expect(m.shop+"order", `{"id":"`+id+`","_jq":".placed"}`, false, `"body":true`))
}

// tasks use each feature once. id is theirs alone.
func (m *mode) tasks(id string, round int) []func() {
	listed := fmt.Sprintf(`"value":[%d,true]`, pagesPerList*itemsPerPage)
	return []func(){
		func() {
			m.script("read", `const all = await listAll("SHOPpages", {id: "`+id+`"}); return [all.length, all.every((item, i) => item.id == i && item.list == "`+id+`")]`, false, listed)
		},
		func() { // leaves a list unfinished
			m.script("read", `for await (const item of paginate("SHOPpages", {id: "`+id+`"})) if (item.id == 25) return item.list`, false, `"value":"`+id+`"`)
		},
		func() {
			cut := kept(m.expect(m.shop+"long", `{"id":"`+id+`"}`, false, `"truncated"`))
			m.open(cut, "[(.items | length), .items[-1]]", fmt.Sprintf(`[%d,"last of %s"]`, longItems, id))
			m.script("read", `return (await result(`+cut+`)).items.at(-1)`, false, `"value":"last of `+id+`"`)
		},
		func() { m.open(m.order(id), ".receipt", `"for `+id+`"`) },
		func() {
			m.script("write", `const all = await Promise.all(["a", "b", "c"].map(part => call("SHOPorder", {id: "`+id+`" + part}))); throw new Error(all[2].receipt)`, true, "for "+id+"c")
		},
		func() {
			for _, hidden := range []string{"hiddenByOverlay", "hiddenByPolicy"} {
				m.script("read", `return call("SHOP`+hidden+`")`, true, "no tool")
			}
		},
		func() {
			if sent := m.echoedRound(); sent != round && sent != round-1 {
				m.t.Errorf("in round %d, the overlay of round %d is in force", round, sent)
			}
		},
	}
}

func (m *mode) echoedRound() int {
	_, number, _ := strings.Cut(m.expect(m.shop+"echo", "{}", false, `"body":{"round":`), `"body":{"round":`)
	round, _ := strconv.Atoi(strings.TrimSuffix(number, "}}"))
	return round
}

func (m *mode) mayCallTurn(turn int) bool {
	return strings.Contains(m.client.Request("tools/call", testkit.CallParams(fmt.Sprint(m.shop, "turn", turn%2), "{}")).Raw, "allowed")
}

// featureSoak is both modes in front of one shop. They share an overlay, a policy and a login.
type featureSoak struct {
	t               *testing.T
	shop            *shop
	overlay, policy string
	modes           []*mode
}

func startFeatureSoak(t *testing.T) *featureSoak {
	s := &featureSoak{
		t: t, shop: startShop(t),
		overlay: testkit.WriteFile(t, "overlay.json", fmt.Sprintf(shopOverlay, 0)), policy: testkit.WriteFile(t, "policy.json", fmt.Sprintf(shopPolicy, 0)),
	}
	document, state := testkit.WriteFile(t, "shop.json", strings.ReplaceAll(shopDocument, "ISSUER", s.shop.issuer.URL)), t.TempDir()
	login := testkit.Start(t, testkit.Command(t, "login", "--no-browser", "--spec", document, "--upstream", s.shop.URL, "--upstream-client-id", "app", "--state-dir", state))
	testkit.Browse(t, strings.TrimSpace(login.WaitFor(`http://\S+/authorize\S+\s`)))
	if login.Wait() != 0 {
		t.Fatal("the login failed")
	}
	config := testkit.WriteFile(t, "mcp.json", fmt.Sprintf(`{"mcpServers":{"shop":{"openapi":%q,"upstream":%q,"overlay":[%q]}}}`, document, s.shop.URL, s.overlay))
	start := func(own, shop string, args ...string) {
		server := testkit.Serve(t, append(args, "--policy", s.policy, "--state-dir", state)...)
		s.modes = append(s.modes, &mode{watched: watched{t, server}, client: testkit.NewClient(t, server.URL).Initialize("{}"), own: own, shop: shop})
	}
	start("api__", "", "--spec", document, "--upstream", s.shop.URL, "--overlay", s.overlay)
	start("bridge__", "shop__", "bridge", "--config", config)
	return s
}

// round runs every task while the overlay and the policy change and the access token is revoked.
func (s *featureSoak) round(round int) {
	var running sync.WaitGroup
	for _, m := range s.modes {
		for user := range users {
			tasks := m.tasks(fmt.Sprint(m.own, round, "-", user), round)
			running.Go(func() {
				for i := range tasks {
					tasks[(i+user+round)%len(tasks)]()
				}
			})
		}
	}
	defer running.Wait()
	s.shop.issuer.RevokeAccessTokens()
	for path, content := range map[string]string{s.overlay: fmt.Sprintf(shopOverlay, round), s.policy: fmt.Sprintf(shopPolicy, round%2)} {
		if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
			s.t.Fatal(err)
		}
	}
	for _, m := range s.modes {
		if round%4 != 0 { // The other rounds wait until the change is noticed, as all do on Windows.
			_ = m.server.Cmd.Process.Signal(syscall.SIGHUP)
		}
	}
	for _, m := range s.modes {
		testkit.Eventually(s.t, fmt.Sprint("the edits of round ", round, " apply"), func() bool {
			return s.t.Failed() || m.echoedRound() == round && !m.mayCallTurn(round) && m.mayCallTurn(round+1)
		})
	}
}

func (s *featureSoak) hangUp() {
	for _, m := range s.modes {
		m.client.HTTP.CloseIdleConnections()
	}
	s.shop.CloseClientConnections()
	s.shop.issuer.CloseClientConnections()
}

func TestAllFeaturesAtOnce(t *testing.T) {
	t.Parallel()
	calls := size(t)
	rounds, isLong := max(2, calls/callsPerRound), calls >= callsToShowALeak
	s, start := startFeatureSoak(t), time.Now()
	s.hangUp()
	before := map[*mode]map[string]float64{}
	for _, m := range s.modes {
		before[m] = m.metrics()
		m.firstOrder = m.order(m.own + "first")
	}

	live := map[*mode][]float64{}
	for round := 1; round <= rounds && !t.Failed(); round++ {
		s.round(round)
		for _, m := range s.modes {
			if isLong && (round == rounds/2 || round == rounds) {
				live[m] = append(live[m], m.liveHeap(func() { m.expect(m.shop+"echo", `{"_jq":"\"x\" * 5e5"}`, false, `"body":"xxx`) }))
			}
		}
	}
	if t.Failed() {
		return
	}
	if refreshes := len(s.shop.issuer.Requests("refresh_token")); refreshes != rounds {
		t.Errorf("the two servers refreshed their login %d times for %d revoked tokens", refreshes, rounds)
	}
	for _, m := range s.modes {
		if time.Since(start) < 14*time.Minute { // a kept reply lasts 15
			m.open(m.firstOrder, ".receipt", `"for `+m.own+`first"`)
		}
	}
	s.hangUp()
	for _, m := range s.modes {
		if isLong {
			t.Logf("%s: MiB of live heap after each half: %.1f", m.own, live[m])
		}
		if isLong && live[m][1] > live[m][0]+2 {
			t.Errorf("%s: memory grew", m.own)
		}
		m.checkRest(before[m], isLong)
	}
}

// checkRest waits for the workers to end only in a long soak, since they stay for 20 s.
func (m *mode) checkRest(before map[string]float64, isLong bool) {
	now := m.metrics()
	if now["workers"] > 2*users || now["kept_files"] > mostKeptFiles { // a user needs at most a script's worker and a filter's
		m.t.Errorf("%s: %v workers and %v files of kept replies", m.own, now["workers"], now["kept_files"])
	}
	if isLong {
		m.awaitRest(before, "workers")
	} else {
		before["process_open_fds"] += descriptorsPerWorker * now["workers"]
	}
	m.awaitRest(before, "go_goroutines", "process_open_fds", "duckfly_calls_in_flight", "duckfly_call_bytes")
}
