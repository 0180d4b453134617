package metatools_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/duckfly-mcp/duckfly-mcp/tools/testkit"
)

func TestFollowingTheFiltersOfACutReplyGivesAllOfItAndSendsNothing(t *testing.T) {
	inBothModes(t, func(t *testing.T, b *backends, c *client) {
		for _, call := range [][3]string{
			{c.read, "listRows", `{"count":500}`}, {c.write, "addRows", `{"count":500}`}, {c.read, "listRows", `{"count":500,"status":500}`},
		} {
			before := b.calls.Load()
			first := c.operation(call[0], call[1], `"args":`+call[2])
			equal(t, first.IsError, strings.Contains(call[2], "status"))
			var start struct{ Rows []json.RawMessage }
			_ = json.Unmarshal(first.members["body"], &start)
			all := start.Rows
			for page := first; page.member("truncated") != ""; {
				var truncated map[string]json.RawMessage
				var items []json.RawMessage
				_ = json.Unmarshal(page.members["truncated"], &truncated)
				page = c.bounded(c.result, `{"result":`+page.member("result")+`,"_jq":`+string(truncated["_jq"])+`}`)
				_ = json.Unmarshal(page.members["body"], &items)
				all = append(all, items...)
			}
			got, _ := json.Marshal(all)
			equal(t, `{"rows":`+string(got)+`,"secret":"shown once"}`, rows(500))
			equal(t, b.calls.Load(), before+1)
		}
	})
}

func TestAFilterThatMissesOnAWriteLosesNothing(t *testing.T) {
	inBothModes(t, func(t *testing.T, b *backends, c *client) {
		missed := c.operation(c.write, "addRows", `"args":{"count":1},"_jq":".token"`)
		equal(t, missed.member("body"), "null")
		equal(t, missed.member("shape"), `{"rows":[{"id":"number","name":"string"}],"secret":"string"}`)
		equal(t, c.open(missed.member("result"), ".secret"), `"shown once"`)
		equal(t, b.calls.Load(), 1)

		failed := c.bounded(c.result, `{"result":`+missed.member("result")+`,"_jq":".secret.x"}`)
		equal(t, failed.IsError, true)
		contains(t, failed.Text(), "jqError", `"shape"`)
	})
}

func TestOnlyAFilterThatGivesNothingAddsTheShape(t *testing.T) {
	inBothModes(t, func(t *testing.T, _ *backends, c *client) {
		for filter, wantsShape := range map[string]bool{
			".items": true, "empty": true, ".rows | map({title})": true, ".rows[] | .title": true,
			".rows | length": false, ".rows | map({id, title})": false, "false": false, `""`: false,
		} {
			result := c.operation(c.read, "listRows", `"args":{"count":2,"_jq":`+quote(filter)+`}`)
			equal(t, filter+fmt.Sprint(result.member("shape") != ""), filter+fmt.Sprint(wantsShape))
			equal(t, result.member("result"), "") // a read that fits can be repeated
		}
	})
}

func TestWhereNothingIsKeptAWriteIsReturnedWhole(t *testing.T) {
	inBothModes(t, func(t *testing.T, _ *backends, c *client) {
		write := func(more string) answer {
			return c.call(c.write, `{`+c.server+`"tool":"addRows","args":{"count":500}`+more+`}`)
		}
		equal(t, write("").member("body"), rows(500))
		filtered := write(`,"_jq":".rows | length"`)
		equal(t, filtered.member("body"), "500")
		equal(t, filtered.member("whole"), rows(500))
		contains(t, filtered.Text(), `"body":500,"whole":`)

		read := c.operation(c.read, "listRows", `"args":{"count":500}`)
		equal(t, read.member("result"), "")
		contains(t, read.member("truncated"), `"_jq"`)
		failure := c.operation(c.read, "listRows", `"args":{"count":500,"status":500}`)
		equal(t, strings.Contains(failure.member("truncated"), "_jq"), false) // it would not be applied to a repeated error
		equal(t, string(c.operation(c.read, "getFile", `"args":{"count":9000,"type":"application/zip"}`).Content[1].Resource.Blob), fileBytes(9000))
		equal(t, strings.Contains(c.Request("tools/list", "{}").Raw, c.result), false)
	}, "--stateless")
}

func TestAKeptResultIsItsCallersAlone(t *testing.T) {
	inBothModes(t, func(t *testing.T, _ *backends, c *client) {
		cut := c.operation(c.read, "listRows", `"args":{"count":500}`)
		file := c.operation(c.read, "getFile", `"args":{"count":9000,"type":"application/zip"}`)
		other := *c
		other.Client = testkit.NewClient(t, c.URL).Initialize("{}")
		refused := other.call(c.result, `{"result":`+cut.member("result")+`}`)
		equal(t, refused.IsError, true)
		contains(t, refused.Text(), "is kept for this client")
		contains(t, other.readFile(file), `"error"`)
	})
}

func TestALargeFileBecomesALink(t *testing.T) {
	inBothModes(t, func(t *testing.T, _ *backends, c *client) {
		for _, file := range []struct {
			mediaType string
			size      int
			block     string
		}{
			{"application/zip", 2000, "resource"}, {"application/zip", 3000, "resource_link"},
			{"image/png", 4 << 20, "image"}, {"image/png", 4<<20 + 2, "resource_link"},
		} {
			result := c.operation(c.read, "getFile", fmt.Sprintf(`"args":{"count":%d,"type":%q}`, file.size, file.mediaType))
			equal(t, result.Content[1].Type, file.block)
			contains(t, result.member("file"), fmt.Sprintf(`"contentType":%q,"bytes":%d`, file.mediaType, file.size))
			if file.block == "resource_link" {
				equal(t, c.readFile(result), fileBytes(file.size))
				equal(t, c.bounded(c.result, `{"result":`+result.member("result")+`}`).member("file"), result.member("file"))
			}
		}
	})
}

func TestAnOldRevisionGetsNoResourceLink(t *testing.T) {
	t.Parallel()
	c := newBackends(t).apiMode(t)
	c.Client = testkit.NewClient(t, c.URL)
	response := c.Do(http.MethodPost, testkit.Request(1, "initialize", testkit.InitializeParams("2025-03-26", "{}")))
	response.Last()
	c.Header.Set("Mcp-Session-Id", response.Header.Get("Mcp-Session-Id"))
	result := c.operation(c.read, "getFile", `"args":{"count":9000,"type":"application/zip"}`)
	equal(t, len(result.Content), 1)
	equal(t, c.readFile(result), fileBytes(9000))
}

func TestALongURLDoesNotCrowdOutTheBody(t *testing.T) {
	inBothModes(t, func(t *testing.T, _ *backends, c *client) {
		result := c.operation(c.read, "listRows", `"args":{"count":1,"pad":"`+strings.Repeat("x", 3*budget)+`"}`)
		equal(t, result.member("body"), rows(1))
		equal(t, c.open(result.member("otherResult"), ".requested.method"), `"GET"`)
	})
}

func TestTheReadToolCallsOnlyWhatReads(t *testing.T) {
	inBothModes(t, func(t *testing.T, b *backends, c *client) {
		contains(t, c.operation(c.read, "addRows", `"args":{}`).Text(), "call it with "+c.write)
		for _, through := range []string{c.read, c.write} {
			equal(t, c.operation(through, "purgeRows", `"args":{}`).IsError, true)
		}
		equal(t, b.calls.Load(), 0)
		equal(t, c.operation(c.read, "searchRows", `"args":{}`).member("status"), "200")
	})
}

func TestReadOnlyRemovesEveryToolThatWrites(t *testing.T) {
	inBothModes(t, func(t *testing.T, b *backends, c *client) {
		equal(t, c.operation(c.read, "searchRows", `"args":{}`).member("status"), "200")
		equal(t, strings.Contains(c.Request("tools/list", "{}").Raw, `"readOnlyHint":false`), false)
		for _, name := range []string{c.write, "addRows", "shop__addRows", "notes__put", "bridge__disable_server"} {
			contains(t, c.Request("tools/call", testkit.CallParams(name, "{}")).Raw, "unknown tool")
			equal(t, c.call(c.read, `{"tool":"`+name+`"}`).IsError, true)
		}
		equal(t, b.calls.Load(), 1)
	}, "--read-only")
}

func TestBothModesGiveTheSameHitsSignaturesAndCuts(t *testing.T) {
	t.Parallel()
	b := newBackends(t)
	api, bridge := b.apiMode(t), b.bridgeMode(t)
	for _, query := range []string{"add rows", "download a file", "list the rows, then download a file"} {
		var direct struct {
			Results []struct{ Tool, Summary, Args, Returns string }
		}
		var bridged struct {
			Tools []struct{ Name, Description, Args, Returns string }
		}
		_ = json.Unmarshal([]byte(api.bounded("api__search", `{"query":"`+query+`"}`).Text()), &direct)
		_ = json.Unmarshal([]byte(bridge.bounded("bridge__list_server_tools", `{"server":"shop","query":"`+query+`"}`).Text()), &bridged)
		contains(t, fmt.Sprint(direct.Results), "count?: integer")
		equal(t, fmt.Sprint(bridged.Tools), fmt.Sprint(direct.Results))
	}
	described := bridge.bounded("bridge__list_server_tools", `{"server":"shop","tool":"listRows"}`)
	equal(t, described.member("callWith"), `"bridge__read"`)
	equal(t, described.member("inputSchema"), api.bounded("api__describe", `{"tool":"listRows"}`).member("inputSchema"))

	cut := func(a answer) string { return strings.Replace(a.Text(), a.member("result"), "", 1) }
	want := cut(api.operation(api.read, "listRows", `"args":{"count":500}`))
	contains(t, want, `"truncated"`)
	equal(t, cut(bridge.operation(bridge.read, "listRows", `"args":{"count":500}`)), want)
	equal(t, cut(bridge.bounded("shop__listRows", `{"count":500}`)), want)
	equal(t, cut(api.bounded("listRows", `{"count":500}`)), want)
}
