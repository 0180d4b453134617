// Package isolation checks, on the real binary, that callers are kept apart and secrets kept in.
package isolation

import (
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/duckfly-mcp/duckfly-mcp/tools/testkit"
)

const callers = 100

// caller has a client in a session and one without. All callers use the same request ids.
type caller struct {
	name, token    string
	session, plain *testkit.Client
	cancels        bool
	neighbour      *caller
}

func (c *caller) params(action string) string {
	return testkit.CallParams("act", fmt.Sprintf(`{"action":%q,"caller":%q}`, action, c.name))
}

func (c *caller) expectOwn(t *testing.T, reply testkit.Message) {
	t.Helper()
	if !strings.Contains(reply.Tool(t).Text(), fmt.Sprintf(`{"owner":%q}`, c.name)) {
		t.Errorf("%s got %s", c.name, reply.Raw)
	}
}

// recording copies every response into a transcript.
type recording struct {
	http.RoundTripper
	to io.Writer
}

func (r recording) RoundTrip(request *http.Request) (*http.Response, error) {
	response, err := r.RoundTripper.RoundTrip(request)
	if err == nil {
		_ = response.Header.Write(r.to)
		response.Body = struct {
			io.Reader
			io.Closer
		}{io.TeeReader(response.Body, r.to), response.Body}
	}
	return response, err
}

type crowd []*caller

func (all crowd) atOnce(do func(*caller)) {
	var running sync.WaitGroup
	for _, c := range all {
		running.Go(func() { do(c) })
	}
	running.Wait()
}

func TestCallersWithOwnTokens(t *testing.T) {
	issuer, sign := newIssuer(t)
	checkIsolation(t, sign, "--auth", "oauth", "--oauth-issuer", issuer, "--oauth-jwks", issuer+"/keys", "--oauth-audience", "tools")
}

func TestCallersWhoDifferOnlyInTheirKeys(t *testing.T) {
	checkIsolation(t, func(string) string { return sharedToken }, "--auth", "bearer", "--auth-token", sharedToken)
}

func checkIsolation(t *testing.T, tokenOf func(string) string, authFlags ...string) {
	upstream, auditLog, heard := newAPI(t), filepath.Join(t.TempDir(), "audit.log"), new(transcript)
	server := testkit.Serve(t, append(append(sourceFlags(upstream), authFlags...),
		"--forward-header", "X-Key:X-Api-Key", "--audit-log", auditLog, "--log-level", "debug")...)
	connect := func(url, token, name string) *testkit.Client {
		client := testkit.NewClient(t, url, "Authorization", "Bearer "+token, "X-Key", keyOf(name))
		client.HTTP.Transport = recording{client.HTTP.Transport, heard}
		return client
	}
	all := make(crowd, callers)
	for i := range all {
		name := fmt.Sprint("c", i)
		token := tokenOf(name)
		all[i] = &caller{name: name, token: token, session: connect(server.URL, token, name), plain: connect(server.URL, token, name), cancels: i%2 == 0}
	}
	for i, c := range all {
		c.neighbour = all[(i+1)%callers]
	}

	all.atOnce(func(c *caller) { c.session.Initialize("{}") })
	checkSessions(t, all)
	if t.Failed() {
		return // the sessions may be gone
	}
	checkReplies(t, all)
	checkGlobalChannels(t, all)
	checkCancellations(t, all, upstream)

	all.atOnce(func(c *caller) {
		for _, action := range []string{"reset", "echo", ".."} {
			if reply := c.session.Request("tools/call", c.params(action)); !reply.Tool(t).IsError {
				t.Errorf("%s did not fail: %s", action, reply.Raw)
			}
		}
	})
	first := all[0]
	first.session.Request("tools/list", "{}")
	first.session.Request("resources/list", "{}")
	for url, want := range map[string]int{server.Base + "/metrics": http.StatusOK, server.Base + "/health": http.StatusOK} {
		expectStatus(t, connect(url, first.token, first.name).Do(http.MethodGet, ""), want)
	}
	expectStatus(t, connect(server.URL, canary+"-wrong", first.name).Do(http.MethodPost, "{}"), http.StatusUnauthorized)
	server.Stop()

	audit, _ := os.ReadFile(auditLog)
	if lines := strings.Count(string(audit), "\n"); lines < callers {
		t.Errorf("the audit log has only %d lines", lines)
	}
	for place, text := range map[string]string{"log": server.Output(), "audit log": string(audit), "responses": heard.String()} {
		expectNo(t, canary, place, text)
		for _, c := range all {
			expectNo(t, c.token, place, text)
		}
	}
}

func sourceFlags(upstream *api) []string {
	return []string{
		"--spec", upstream.url + "/openapi.json?key=" + specKey, "--spec-header", "X-Spec-Key: " + specKey,
		"--upstream", upstream.url, "--header", "X-Team: " + teamHeader, "--credential", "q=" + queryKey,
	}
}

func expectStatus(t *testing.T, response *testkit.Response, want int) {
	t.Helper()
	if response.StatusCode != want {
		t.Errorf("got status %d, want %d", response.StatusCode, want)
		response.Close()
	}
	response.All()
}

func expectNo(t *testing.T, secret, place, text string) {
	t.Helper()
	if at := strings.Index(text, secret); at >= 0 {
		t.Fatalf("a secret is in the %s: %s", place, text[max(0, at-200):min(len(text), at+100)])
	}
}

func checkSessions(t *testing.T, all crowd) {
	all.atOnce(func(c *caller) {
		theirs := c.neighbour.session.Header.Get("Mcp-Session-Id")
		for method, body := range map[string]string{http.MethodPost: testkit.Request(1, "tools/call", c.params("get")), http.MethodGet: "", http.MethodDelete: ""} {
			expectStatus(t, c.session.Do(method, body, "Mcp-Session-Id", theirs), http.StatusNotFound)
		}
	})
}

func checkReplies(t *testing.T, all crowd) {
	all.atOnce(func(c *caller) {
		for range 3 {
			c.expectOwn(t, c.session.Request("tools/call", c.params("get")))
			c.expectOwn(t, c.plain.Request("tools/call", c.params("get")))
			c.expectOwn(t, c.plain.PostModern("tools/call", testkit.Modern(c.params("get"), "{}")).Last())
		}
	})
}

func checkGlobalChannels(t *testing.T, all crowd) {
	channels := map[*caller]*testkit.Response{}
	for _, c := range all {
		channels[c] = c.plain.Do(http.MethodGet, "", "Accept", "text/event-stream")
		defer channels[c].Close()
	}
	for range 3 {
		all.atOnce(func(c *caller) {
			expectStatus(t, c.plain.Do(http.MethodPost, testkit.Request(1, "tools/call", c.params("get")), "Accept", "application/json"), http.StatusAccepted)
		})
		for c, channel := range channels {
			c.expectOwn(t, channel.Next())
		}
	}
}

// checkCancellations holds two calls with id 7 for each caller. Half the callers cancel theirs.
func checkCancellations(t *testing.T, all crowd, upstream *api) {
	var calls sync.WaitGroup
	defer calls.Wait()
	defer close(upstream.release)
	for _, c := range all {
		for _, client := range []*testkit.Client{c.session, c.plain} {
			calls.Go(func() {
				if reply := client.Do(http.MethodPost, testkit.Request(7, "tools/call", c.params("hold"))).Last(); !c.cancels {
					c.expectOwn(t, reply)
				}
			})
		}
	}
	tally(t, upstream.held, 2*callers)
	all.atOnce(func(c *caller) {
		const cancel = `{"jsonrpc":"2.0","method":"notifications/cancelled","params":{"requestId":7}}`
		if c.cancels {
			expectStatus(t, c.session.Do(http.MethodPost, cancel), http.StatusAccepted)
			expectStatus(t, c.plain.Do(http.MethodPost, cancel), http.StatusAccepted)
		}
	})
	aborted := tally(t, upstream.aborted, callers)
	for _, c := range all {
		if c.cancels != (aborted[c.name] == 2) {
			t.Errorf("%s (cancels: %v) lost %d calls", c.name, c.cancels, aborted[c.name])
		}
	}
}

func tally(t *testing.T, names <-chan string, count int) map[string]int {
	t.Helper()
	counts := map[string]int{}
	for got := range count {
		select {
		case name := <-names:
			counts[name]++
		case <-time.After(testkit.Patience):
			t.Fatalf("the API saw %d of %d", got, count)
		}
	}
	return counts
}

func TestSnapshotHoldsNoSecret(t *testing.T) {
	path := filepath.Join(t.TempDir(), "snapshot.json")
	output, err := testkit.Command(t, append(sourceFlags(newAPI(t)), "--snapshot", path)...).CombinedOutput()
	saved, _ := os.ReadFile(path)
	if err != nil || !strings.Contains(string(saved), `"act"`) {
		t.Fatalf("%v\n%s\n%s", err, output, saved)
	}
	expectNo(t, canary, "snapshot", string(saved))
	expectNo(t, canary, "output", string(output))
}
