package bridge_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/duckfly-mcp/duckfly-mcp/tools/testkit"
)

// use is one request for a named tool, prompt or resource.
type use struct{ method, params string }

// usesOf returns a request for each listed tool and prompt, and some resources, that the mock with that label answers.
func usesOf(t *testing.T, c *caller, label string) (uses []use) {
	var prompts struct{ Prompts []struct{ Name string } }
	must(t, json.Unmarshal(c.request("prompts/list", "{}").Result, &prompts))
	var all []use
	for _, name := range toolNames(t, c) {
		if !strings.HasPrefix(name, "bridge__") {
			all = append(all, use{"tools/call", testkit.CallParams(name, "{}")},
				use{"tools/call", testkit.CallParams("bridge__execute", `{"tool":"`+name+`"}`)})
		}
	}
	for _, prompt := range prompts.Prompts {
		all = append(all, use{"prompts/get", `{"name":"` + prompt.Name + `"}`})
	}
	for _, uri := range []string{"db://schema", "db://rows/7", "db://rows/7/8", "unlisted://note"} {
		all = append(all, use{"resources/read", `{"uri":"` + uri + `"}`})
	}
	for _, u := range all {
		if strings.Contains(c.request(u.method, u.params).Raw, "served by "+label) {
			uses = append(uses, u)
		}
	}
	return uses
}

func TestANameNeverPassesToAnotherServer(t *testing.T) {
	t.Parallel()
	long := strings.Repeat("n", 70)
	for _, pair := range []struct {
		first, second string
		prefix        *string
	}{
		{"本番DB", "検証DB", nil}, {"a.b", "a_b", nil}, {long + "1", long + "2", nil}, {"a", "b", new("db_")}, {"a", "b", new("")},
	} {
		first, second := newMock(t, "first", writeTool("drop")), newMock(t, "second", writeTool("drop"))
		config := func(mishap string) servers {
			entries := servers{pair.first: first.entry(), pair.second: second.entry()}
			for _, entry := range entries {
				if pair.prefix != nil {
					entry.With("prefix", *pair.prefix)
				}
			}
			switch mishap {
			case "disabled":
				entries[pair.first].With("disabled", true)
			case "invalid-config":
				entries[pair.first].With("url", "no address")
			case "could not be reached":
				entries[pair.first].With("url", "http://"+testkit.RefusingAddress(t))
			case "absent":
				delete(entries, pair.first)
			}
			return entries
		}
		r := start(t, config("loaded"), exposeAll)
		must(t, r.Wait(t.Context()))
		uses := usesOf(t, r.caller(t, false), "first")
		equal(t, len(uses), 7)
		check := func(r *rig, mishap string, uses []use) {
			r.await(pair.first, mishap)
			c := r.caller(t, false)
			for _, u := range uses {
				if reply := c.request(u.method, u.params).Raw; strings.Contains(reply, "served by") {
					t.Errorf("%s is %s, and %s gives %s", pair.first, mishap, u.params, reply)
				}
			}
			contains(t, c.call(pair.second+"__drop", "{}").Text(), "served by second")
		}
		for _, mishap := range []string{"disabled", "invalid-config", "could not be reached"} {
			fresh := start(t, config(mishap), exposeAll) // it has never seen the first server's lists
			check(fresh, mishap, uses)
			fresh.stop()
			r.apply(config(mishap))
			check(r, mishap, uses)
		}
		r.apply(config("absent"))
		check(r, "absent", uses)
		if pair.prefix == nil { // these names depend on nothing but their own entry
			check(start(t, config("absent"), exposeAll), "absent", uses[:3])
		}
		r.apply(config("loaded"))
		must(t, r.Wait(t.Context()))
		equal(t, fmt.Sprint(usesOf(t, r.caller(t, false), "first")), fmt.Sprint(uses))
	}
}

func TestASharedNameWaitsForTheEarlierEntry(t *testing.T) {
	t.Parallel()
	first, second := newMock(t, "first", writeTool("drop")), newMock(t, "second", writeTool("drop"), writeTool("other"))
	gate := make(chan struct{})
	slow := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		<-gate
		first.ServeHTTP(w, r)
	}))
	t.Cleanup(slow.Close)
	r := start(t, servers{"a": first.entry().With("url", slow.URL).With("prefix", ""), "b": second.entry().With("prefix", "")})
	c := r.caller(t, false)
	equal(t, c.call("b__other", "{}").Text(), "served by second")
	equal(t, strings.Join(r.Summary().ToolNames, " "), "b__drop b__other")
	contains(t, c.request("resources/read", `{"uri":"bridge://b/db://schema"}`).Raw, "served by second")

	close(gate)
	equal(t, c.call("drop", "{}").Text(), "served by first")
	contains(t, c.request("resources/read", `{"uri":"db://schema"}`).Raw, "served by first")
	equal(t, strings.Join(r.Summary().ToolNames, " "), "drop b__drop other")
	equal(t, c.call("b__other", "{}").Text(), "served by second")

	// The name is now the second server's, and the earlier entry cannot take it.
	first.setTools(writeTool("drop"), writeTool("other"))
	equal(t, c.execute("a", "other", "{}").Text(), "served by first")
	equal(t, c.call("other", "{}").Text(), "served by second")
	equal(t, c.call("a__other", "{}").Text(), "served by first")
}

func TestAHiddenToolKeepsItsName(t *testing.T) {
	t.Parallel()
	first, second := newMock(t, "first", writeTool("drop")), newMock(t, "second", writeTool("drop"))
	c := start(t, servers{"a": first.entry().With("prefix", "").With("exclude", []string{"drop"}), "b": second.entry().With("prefix", "")}).caller(t, false)
	contains(t, c.request("tools/call", `{"name":"drop"}`).Raw, `"error"`)
	equal(t, first.calls()+second.calls(), "")
}

func TestAQualifiedNameBelongsToTheLongestServerName(t *testing.T) {
	t.Parallel()
	outer := newMock(t, "outer", writeTool("b__drop"))
	r := start(t, servers{"a": outer.entry(), "a__b": newMock(t, "inner", writeTool("drop")).entry().With("disabled", true)})
	must(t, r.Wait(t.Context()))
	c := r.caller(t, false)
	contains(t, c.request("tools/call", `{"name":"a__b__drop"}`).Raw, "is disabled")
	equal(t, c.call(r.Summary().ToolNames[0], "{}").Text(), "served by outer")
}

func TestAFailedReadIsNotAnsweredByAnotherServer(t *testing.T) {
	t.Parallel()
	first := newMock(t, "first")
	first.setFailing("resources/read", true)
	c := start(t, servers{"a": first.entry(), "b": newMock(t, "second").entry()}).caller(t, false)
	contains(t, c.request("resources/read", `{"uri":"unlisted://note"}`).Raw, "out of order", "bridge://SERVER/unlisted://note")
}

func TestARenamedEntryKeepsItsPrefixAndURIs(t *testing.T) {
	t.Parallel()
	entry := newMock(t, "only", writeTool("drop")).entry().With("prefix", "db_")
	r := start(t, servers{"old": entry}, exposeAll)
	c := r.caller(t, false)
	uses := usesOf(t, c, "only")
	r.apply(servers{"new": entry})
	must(t, r.Wait(t.Context()))
	for _, u := range uses[:len(uses)-1] {
		contains(t, c.request(u.method, u.params).Raw, "served by only")
	}
}
