package paging_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/duckfly-mcp/duckfly-mcp/internal/rawjson"
	"github.com/duckfly-mcp/duckfly-mcp/metatools/internal/paging"
)

// scenario is a random server, and a call of its tool.
type scenario struct {
	server
	input, args jsontext.Value
	path        string
	// isHonest is false if the server or its document has a fault, which excuses an error.
	isHonest bool
}

func pick[T any](r *rand.Rand, choices ...T) T { return choices[r.IntN(len(choices))] }

func newScenario(r *rand.Rand) scenario {
	c := scenario{path: "/things", isHonest: true}
	s := &c.server
	*s = server{
		style: pick(r, "link", "url", "token", "lastId", "offset", "page"), size: pick(r, "limit", "per_page", "pageSize"),
		items: pick(r, ".", "data", "result.things", "_embedded.widgets"), signals: map[string]string{},
		count: r.IntN(30), usualSize: 1 + r.IntN(8), sizeCap: 1 + r.IntN(12), omitsBlanks: pick(r, true, false),
		newReply: func() object { return object{"took": 3} },
	}
	hasIDs := s.style == "lastId" || pick(r, true, false)
	s.newItem = func(n int) any {
		if hasIDs {
			return object{"id": n}
		}
		return object{"line": n}
	}
	properties := object{}
	c.chooseStyle(r, properties)
	c.chooseSignals(r)

	size := object{"type": "integer"}
	if pick(r, true, false) {
		size["maximum"], size["default"] = 10, s.usualSize
	}
	properties[s.size] = size
	if r.IntN(4) == 0 && s.style != "link" && s.style != "url" { // the same arguments, in a body
		properties, s.argument, s.size = object{"body": object{"properties": properties}}, "body."+s.argument, "body."+s.size
		c.isHonest = c.isHonest && s.style != "lastId" // the simulation knows the opposite argument only in a query
	}
	c.input = encode(object{"properties": properties})
	if r.IntN(3) == 0 {
		args := object{}
		put(args, s.size, 1+r.IntN(15))
		c.args = encode(args)
	}
	if r.IntN(12) == 0 {
		s.ignoresPosition, c.isHonest = true, false
	}
	return c
}

func (c *scenario) chooseStyle(r *rand.Rand, properties object) {
	s, argument := &c.server, object{"type": "string"}
	switch s.style {
	case "link":
		s.argument, s.signals["first"], argument["type"] = "page", "1", "integer"
	case "url":
		s.items, s.argument = strings.Replace("x"+s.items, "x.", "xvalue", 1)[1:], "cursor"
		s.signals["next"] = pick(r, "next", "@odata.nextLink", "_links.next.href", "links.next", "links[]", "meta.next_page_url")
		s.hasEmptyPages = r.IntN(4) == 0
		c.path = pick(r, "/things", "")
	case "token":
		s.argument = pick(r, "cursor", "pageToken", "NextToken", "continue")
		s.signals["next"] = pick(r, "nextPageToken", "meta.next_cursor", "pageInfo.endCursor", s.argument, "paging.cursors.after", "meta.resume_at")
		if s.items == "." {
			s.signals["next"] = pick(r, "header:x-next-cursor", "header:x-ms-continuation")
		}
		s.hasEmptyPages, s.omitsEmptyList = r.IntN(4) == 0, r.IntN(4) == 0
		c.isHonest = s.signals["next"] != "meta.resume_at"
	case "lastId":
		s.argument, s.signals["id"], s.signals["ids"] = pick(r, "after", "starting_after", "before"), "id", pick(r, "opaque", "")
		if s.argument == "before" {
			s.signals["order"], s.signals["ids"] = "newest", ""
		}
		if pick(r, true, false) {
			properties[map[string]string{"after": "before", "before": "after", "starting_after": "ending_before"}[s.argument]] = object{"type": "string"}
		}
	default:
		s.argument, argument["type"] = pick(r, "offset", "skip"), "integer"
		if s.style == "page" {
			s.argument, s.signals["first"] = pick(r, "page", "pageNumber"), pick(r, "0", "1")
		}
		if s.signals["first"] == "1" && pick(r, true, false) {
			argument["default"] = 1
		}
		s.pastEnd = pick(r, "", "", "404", "last")
		c.isHonest = s.pastEnd != "last"
	}
	properties[s.argument] = argument
}

// chooseSignals gives a server any of the ways to tell of its end, or none.
func (c *scenario) chooseSignals(r *rand.Rand) {
	s := &c.server
	places := [][2]string{{"more", "has_more"}, {"total", "meta.total_count"}, {"pageCount", "count"}, {"last", "isLast"}}
	if s.items == "." {
		places = [][2]string{{"more", "header:x-has-more"}, {"total", "header:x-total-count"}}
	} else if s.style == "page" {
		places = append(places, [2]string{"pages", "total_pages"}, [2]string{"number", "page"})
	}
	for _, place := range places {
		if r.IntN(3) == 0 {
			s.signals[place[0]] = place[1]
		}
	}
}

// listScenario fails unless every item comes once or there is an excusable error, which it reports.
func listScenario(t *testing.T, seed uint64) (style string, isWhole bool) {
	c := newScenario(rand.New(rand.NewPCG(seed, 12)))
	items, err := c.list(toolWith(c.path, c.input, nil), nil, c.args)
	// With no schema, a reply that leaves out its token or its list does not show that nothing more is there.
	isUnclear := c.isWhole(items) && (strings.Contains(fmt.Sprint(err), "the page is full") || c.count == 0 && c.omitsEmptyList)
	if err == nil && !c.isWhole(items) || err != nil && c.isHonest && !isUnclear {
		t.Fatalf("%d of %d items, and the error %v\nseed %d: %+v\n%s %s", len(items), c.count, err, seed, c.server, c.input, c.args)
	}
	return c.style, err == nil
}

func TestEveryItemComesOnceOrThereIsAnError(t *testing.T) {
	t.Parallel()
	whole, refused := map[string]int{}, 0
	for seed := range uint64(3000) {
		if style, isWhole := listScenario(t, seed); isWhole {
			whole[style]++
		} else {
			refused++
		}
	}
	t.Logf("listed whole: %v; errors: %d", whole, refused)
	if len(whole) != 6 || refused == 0 {
		t.Error("the scenarios miss a style, or never fail")
	}
}

func FuzzScenario(f *testing.F) {
	f.Add(uint64(1099511627761)) // an empty first page that leaves out its list
	f.Fuzz(func(t *testing.T, seed uint64) { listScenario(t, seed) })
}

// FuzzReplies gives two replies in turn, for ever. The pager must stop, give neither page twice, and not
// end in silence on a page that says beside its items that more remain.
func FuzzReplies(f *testing.F) {
	f.Add(`{"data":[{"id":1},{"id":2}],"has_more":true,"next":"/a?b=c"}`, `{"data":[],"has_more":true}`, `{"link":"<a>; rel=next"}`, `{"after":"3"}`, uint8(15))
	f.Add(`{"meta":{"has_more":false},"data":[1],"has_more":true,"next_cursor":"a"}`, `{"data":[2],"next_cursor":"b","total":2}`, `{}`, `{}`, uint8(8))
	f.Add(`{"data":[],"has_more":true,"page":0}`, `null`, `{"x-total":"4"}`, `{"limit":2}`, uint8(48))
	f.Fuzz(func(t *testing.T, first, second, headers, args string, takes uint8) {
		if !jsontext.Value(first).IsValid() || !jsontext.Value(second).IsValid() || !isObject(headers) || !isObject(args) {
			return
		}
		properties := object{}
		for i, name := range []string{"after", "before", "limit", "cursor", "offset", "page"} {
			if takes>>i&1 != 0 {
				properties[name] = object{}
			}
		}
		path := []string{"/things", ""}[takes>>7]
		pager, _ := paging.New(toolWith(path, encode(object{"properties": properties}), nil), nil, rawjson.AppendCompact(nil, []byte(args)))
		bodies, given := [2]string{first, second}, map[string]bool{}
		for pages := 0; ; pages++ {
			body := jsontext.Value(bodies[pages%2])
			items := pager.Read(paging.Reply{Body: body, Headers: jsontext.Value(headers)})
			page := string(rawjson.Array(items))
			if len(items) > 0 && given[page] {
				t.Fatalf("%s was given twice", page)
			}
			given[page] = true
			next, hasNext, err := pager.Next()
			switch {
			case !hasNext && err == nil && len(items) > 0 && promisesMore(body, page):
				t.Fatalf("it ended in silence on %s", body)
			case !hasNext:
				return
			case !isObject(string(next.Args)):
				t.Fatalf("the next arguments are %s", next.Args)
			case pages > 1100: // the limit on empty pages is 1,000
				t.Fatal("it does not stop")
			}
		}
	})
}

func isObject(text string) bool {
	return rawjson.IsObject([]byte(text)) && jsontext.Value(text).IsValid()
}

// promisesMore reports whether body has these items in "data", and as its first flag a true "has_more".
func promisesMore(body jsontext.Value, items string) bool {
	data := rawjson.Array(slices.Collect(rawjson.Elements(rawjson.Get(body, "data"))))
	for name, value := range rawjson.Members(body) {
		if strings.Contains(strings.ToLower(name), "h") {
			return name == "has_more" && rawjson.IsTrue(value) && string(data) == items
		}
	}
	return false
}
