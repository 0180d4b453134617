package bridge_test

import (
	"testing"

	"github.com/duckfly-mcp/duckfly-mcp/tools/testkit"
	"github.com/duckfly-mcp/duckfly-mcp/tools/testserver"
)

// stdioBridge runs the real binary over stdio, with a child that asks for roots as it starts. It is eager,
// or it would be stopped as unused before a slow client had finished its handshake.
func stdioBridge(t *testing.T) *testkit.Pipe {
	config := testkit.WriteFile(t, "mcp.json", testserver.Config(servers{"a": testserver.Child("-roots").With("start", "eager")}))
	return testkit.StdioCommand(t, testkit.Command(t, "bridge", "--stdio", "--config", config))
}

func TestAChildGetsTheRootsOfTheOnlyClient(t *testing.T) {
	t.Parallel()
	client := stdioBridge(t)
	client.Initialize(`{"roots":{"listChanged":true}}`)
	for _, folder := range []string{"file:///first", "file:///second"} {
		asked := client.Next()
		for asked.ID == nil {
			asked = client.Next()
		}
		equal(t, asked.Method, "roots/list")
		client.Send(`{"jsonrpc":"2.0","id":` + string(asked.ID) + `,"result":{"roots":[{"uri":"` + folder + `"}]}}`)
		contains(t, client.Call("a__roots", "{}").Text(), folder)
		client.Send(`{"jsonrpc":"2.0","method":"notifications/roots/list_changed"}`)
	}
}

func TestAChildIsRefusedRootsThatNobodyCanGive(t *testing.T) {
	t.Parallel()
	plain := stdioBridge(t)
	plain.Initialize("{}")
	contains(t, plain.Call("a__roots", "{}").Text(), "does not support roots/list")

	// Over HTTP there may be several clients, so none is asked.
	r := start(t, servers{"a": testserver.Child("-roots")})
	must(t, r.Wait(t.Context()))
	c := r.caller(t, false)
	contains(t, c.call("a__roots", "{}").Text(), "cannot tell which of its clients")
	equal(t, len(c.questions), 0)
}

func TestAChildThatUsesContentLengthIsNamed(t *testing.T) {
	t.Parallel()
	r := start(t, servers{
		"writes": testserver.Child("-content-length"),
		"waits":  testserver.Child("-gate", scratch(t)).With("timeout", 1),
	})
	r.await("writes", `frames its messages with "Content-Length" headers`)
	r.await("waits", `wait for "Content-Length" framing`)
}
