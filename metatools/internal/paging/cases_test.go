package paging_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/duckfly-mcp/duckfly-mcp/internal/pagingrule"
	"github.com/duckfly-mcp/duckfly-mcp/metatools/internal/paging"
)

// exchange is the request that the pager must make, and its reply. Headers follow the body after " | ".
type exchange struct{ request, reply string }

func TestParticularAPIs(t *testing.T) {
	const text, number = `{"type":"string"}`, `{"type":"integer"}`
	for _, c := range []struct {
		name, properties, rule string
		isChild                bool
		exchanges              []exchange
		items                  int
		failure                string
	}{
		{name: "a token in page", properties: `"page":` + text + `,"limit":{"description":"Between 1 and 100, and the default is 10."}`, items: 2, exchanges: []exchange{
			{`{"limit":100}`, `{"data":[1],"has_more":true,"next_page":"x=="}`}, {`{"limit":100,"page":"x=="}`, `{"data":[2],"has_more":false,"next_page":null}`}}},
		{name: "an offset that is a point's id", properties: `"body":{"properties":{"offset":{"anyOf":[` + number + `,` + text + `]}}}`, items: 3, exchanges: []exchange{
			{`{"body":"{\"filter\": 1}"}`, `{"result":{"points":[1],"next_page_offset":18446744073709551615}}`},
			{`{"body":{"filter":1,"offset":18446744073709551615}}`, `{"result":{"points":[2],"next_page_offset":"5c56-a"}}`},
			{`{"body":{"filter":1,"offset":"5c56-a"}}`, `{"result":{"points":[3],"next_page_offset":null}}`}}},
		{name: "an offset that is a token", properties: `"offset":` + text, items: 2, exchanges: []exchange{
			{`{}`, `{"records":[1],"offset":"itr/rec"}`}, {`{"offset":"itr/rec"}`, `{"records":[2]}`}}},
		{name: "SCIM counts from 1", properties: `"startIndex":` + number + `,"count":` + number, items: 3, exchanges: []exchange{
			{`{}`, `{"schemas":["a"],"totalResults":3,"startIndex":1,"Resources":[1,2]}`}, {`{"startIndex":3}`, `{"totalResults":3,"Resources":[3]}`}}},
		{name: "a page in an object", properties: `"page":{"properties":{"number":{"minimum":1},"size":{"maximum":2147483647}}}`, items: 1, exchanges: []exchange{
			{`{"page":{"size":1000}}`, `{"data":[1],"included":[7]}`}, {`{"page":{"size":1000,"number":2}}`, `{"data":[]}`}}},
		{name: "a later page keeps its size", properties: `"page":` + number + `,"limit":{"maximum":50}`, items: 1, exchanges: []exchange{
			{`{"page":3}`, `{"items":[1],"total":11}`}, {`{"page":4}`, `{"items":[],"total":11}`}}},
		{name: "a next page's number in a header", properties: `"page":` + number, items: 2, exchanges: []exchange{
			{`{}`, `[1] | {"x-next-page":"2"}`}, {`{"page":2}`, `[2]`}}},
		{name: "a range in a header", properties: `"offset":` + number, items: 2, exchanges: []exchange{
			{`{}`, `[1] | {"content-range":"0-0/2"}`}, {`{"offset":1}`, `[2] | {"content-range":"1-1/2"}`}}},
		{name: "a link that leads nowhere", items: 2, exchanges: []exchange{
			{`{}`, `[1] | {"link":"<?c=1,2>; rel=\"next\"; results=\"true\""}`}, {`{} ?c=1,2`, `[2] | {"link":"<?c=2>; rel=\"next\"; results=\"false\""}`}}},
		{name: "a token in a child's URL is unescaped once", isChild: true, properties: `"cursor":` + text, items: 2, failure: "no argument takes next", exchanges: []exchange{
			{`{}`, `{"items":[1],"next":"https://h/a?cursor=a%2B%253D"}`}, {`{"cursor":"a+%3D"}`, `{"items":[2],"next":"https://h/a?other=1"}`}}},
		{name: "one scroll id for every page", properties: `"scroll_id":` + text, items: 2, exchanges: []exchange{
			{`{}`, `{"_scroll_id":"s","hits":{"hits":[1]}}`}, {`{"scroll_id":"s"}`, `{"_scroll_id":"s","hits":{"hits":[2]}}`}, {`{"scroll_id":"s"}`, `{"_scroll_id":"s","hits":{"hits":[]}}`}}},
		{name: "an id that is given again", properties: `"max_id":` + number + `,"count":` + number, items: 3, exchanges: []exchange{
			{`{}`, `[{"id":9},{"id":8}]`}, {`{"max_id":8}`, `[{"id":8},{"id":7}]`}, {`{"max_id":7}`, `[{"id":7}]`}}},
		{name: "backwards from an id", properties: `"starting_after":{},"ending_before":{},"limit":{}`, items: 3, exchanges: []exchange{
			{`{"ending_before":"d"}`, `{"data":[{"id":"b"},{"id":"c"}],"has_more":true}`}, {`{"ending_before":"b"}`, `{"data":[{"id":"a"}],"has_more":false}`}}},
		{name: "a stated time", properties: `"before":{"format":"date-time"}`, rule: `{"style":"lastId","argument":"before","id":"at"}`, items: 3, exchanges: []exchange{
			{`{}`, `{"items":[{"at":"3"},{"at":"2"}],"has_more":true}`}, {`{"before":"2"}`, `{"items":[{"at":"1"}],"has_more":false}`}}},
		{name: "a record's total and next run", items: 1, exchanges: []exchange{{`{}`, `{"id":7,"total":5990,"next_run":"soon","lines":[1]}`}}},
		{name: "another list's flag", properties: `"cursor":` + text, items: 2, exchanges: []exchange{
			{`{}`, `{"side":{"data":[],"has_more":false},"items":[1],"next_cursor":"c"}`}, {`{"cursor":"c"}`, `{"items":[2]}`}}},
		{name: "the flag and token of a list with an unusual name", properties: `"cursor":` + text, items: 2, exchanges: []exchange{
			{`{}`, `{"pinned":{"posts":[],"has_more":false,"next_cursor":"p"},"items":[1],"has_next":true,"next_cursor":"c"}`}, {`{"cursor":"c"}`, `{"items":[2]}`}}},
		{name: "the totals of records beside the list", items: 1, exchanges: []exchange{{`{}`, `{"items":[1],"orders":{"a":{"id":1,"total":70},"b":{"total":9,"id":2}}}`}}},
		{name: "one record's history", properties: `"cursor":` + text, items: 2, exchanges: []exchange{
			{`{}`, `{"items":[{"id":1,"version":1}],"next_cursor":"c"}`}, {`{"cursor":"c"}`, `{"items":[{"id":1,"version":2}]}`}}},
		{name: "null for no items", properties: `"page":` + number, exchanges: []exchange{{`{}`, "null\n"}}},
		{name: "a stated end", rule: `false`, items: 1, exchanges: []exchange{{`{}`, `{"items":[1],"has_more":true}`}}},
		{name: "a total that is stated to be wrong", rule: `{"total":"none"}`, items: 1, exchanges: []exchange{{`{}`, `{"items":[1],"total":9}`}}},

		{name: "a failure with status 200", properties: `"cursor":` + text, items: 1, failure: "ratelimited", exchanges: []exchange{
			{`{}`, `{"ok":true,"members":[1],"next_cursor":"c"}`}, {`{"cursor":"c"}`, `{"ok":false,"error":"ratelimited"}`}}},
		{name: "a message in place of a page", properties: `"offset":` + number, items: 1, failure: "slow down", exchanges: []exchange{
			{`{}`, `{"items":[1]}`}, {`{"offset":1}`, `{"message":"slow down"}`}}},
		{name: "no body in place of a page", properties: `"cursor":` + text, items: 1, failure: "total is 2", exchanges: []exchange{
			{`{}`, `{"items":[1],"total":2,"next_cursor":"c"}`}, {`{"cursor":"c"}`, `null`}}},
		{name: "no body after a promise of more", properties: `"cursor":` + text, items: 1, failure: "on the page before has_more is true", exchanges: []exchange{
			{`{}`, `{"items":[1],"has_more":true,"next_cursor":"c"}`}, {`{"cursor":"c"}`, ``}}},
		{name: "tokens that go round", properties: `"cursor":` + text, items: 3, failure: "in a circle", exchanges: []exchange{
			{`{}`, `{"items":[1],"next_cursor":"a"}`}, {`{"cursor":"a"}`, `{"items":[2],"next_cursor":"b"}`}, {`{"cursor":"b"}`, `{"items":[3],"next_cursor":"a"}`}}},
		{name: "one changing record for every offset", properties: `"offset":` + number, items: 1, failure: "a page came again", exchanges: []exchange{
			{`{}`, `[{"id":1,"age":1}]`}, {`{"offset":1}`, `[{"id":1,"age":2}]`}}},
		{name: "changing records with another kind of id", properties: `"offset":` + number, items: 2, failure: "a page came again", exchanges: []exchange{
			{`{}`, `[{"_id":1,"age":1},{"_id":2,"age":1}]`}, {`{"offset":2}`, `[{"_id":1,"age":2},{"_id":2,"age":2}]`}}},
		{name: "a record that comes again", properties: `"offset":` + number, items: 2, failure: `an item came again on page 2`, exchanges: []exchange{
			{`{}`, `[{"id":1},{"id":2}]`}, {`{"offset":2}`, `[{"id":2},{"id":3}]`}}},
		{name: "a page whose records changed", properties: `"offset":` + number, items: 2, failure: `a page came again`, exchanges: []exchange{
			{`{}`, `[{"id":1,"age":1},{"id":2}]`}, {`{"offset":2}`, `[{"id":1,"age":2},{"id":2}]`}}},
		{name: "a search that stops short of its total", items: 2, failure: "total_count is 5000", exchanges: []exchange{
			{`{}`, `{"total_count":5000,"items":[1]} | {"link":"<?page=2>; rel=next"}`}, {`{} ?page=2`, `{"total_count":5000,"items":[2]}`}}},
		{name: "a full page", properties: `"limit":{"default":2}`, items: 2, failure: "the page is full, with limit at 2", exchanges: []exchange{{`{}`, `[1,2]`}}},
		{name: "an unknown cursor", items: 1, failure: "LastEvaluatedKey", exchanges: []exchange{{`{}`, `{"Items":[1],"Count":1,"LastEvaluatedKey":{"k":1}}`}}},
		{name: "a misspelt token", properties: `"at":` + text, rule: `{"style":"token","argument":"at","next":"nxet"}`, items: 1, failure: `next is "b"`, exchanges: []exchange{
			{`{}`, `{"items":[1],"next":"b"}`}}},
		{name: "a misspelt list", rule: `{"items":"dtaa"}`, failure: "no list at dtaa", exchanges: []exchange{{`{}`, `{"data":[1],"total":1}`}}},
		{name: "two lists", failure: "several lists (cats, dogs)", exchanges: []exchange{{`{}`, `{"cats":[1],"dogs":[]}`}}},
		{name: "text", isChild: true, failure: "no JSON list or object", exchanges: []exchange{{`{}`, `"a\nb"`}}},
	} {
		t.Run(c.name, func(t *testing.T) {
			path := "/things"
			if c.isChild {
				path = ""
			}
			rule, _ := pagingrule.Parse(jsontext.Value(c.rule))
			// The caller gives the first request, but for a size that the pager adds.
			args := c.exchanges[0].request
			if strings.Contains(args, "100") {
				args = "{}"
			}
			pager, err := paging.New(toolWith(path, jsontext.Value(`{"properties":{`+c.properties+`}}`), nil), rule, jsontext.Value(args))
			if err != nil {
				t.Fatal(err)
			}
			items := 0
			for _, e := range c.exchanges {
				req, ok, err := pager.Next()
				if got := strings.TrimSpace(string(req.Args) + " " + req.URL); !ok || got != e.request {
					t.Fatalf("got the request %s (%v, %v), want %s", got, ok, err, e.request)
				}
				body, headers, _ := strings.Cut(e.reply, " | ")
				items += len(pager.Read(paging.Reply{Body: jsontext.Value(body), Headers: jsontext.Value(headers)}))
			}
			_, ok, err := pager.Next()
			if ok || items != c.items || (err == nil) != (c.failure == "") || !strings.Contains(fmt.Sprint(err), c.failure) {
				t.Errorf("got %d items and %v, and goes on: %v; want %d and %q", items, err, ok, c.items, c.failure)
			}
		})
	}
}
