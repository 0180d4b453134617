package main

import (
	"fmt"
	"strings"
)

// filterScenarios run the filters that models write, one at a time over stdio and with default
// settings, on lists of several shapes.
func filterScenarios() []scenario {
	var links string
	for i := range 20 {
		links += fmt.Sprintf(`,"link%d_url":"https://api.example.com/repos/octo/hello/link%[1]d","count%[1]d":%[1]d`, i)
	}
	var all []scenario
	for _, shape := range []struct{ name, members string }{
		{"usual objects", `,"url":"https://api.example.com/items/1234","price":12.75,"tags":["new","sale"],"owner":{"id":7,"team":null},"note":"the quick brown fox"`},
		{"wide objects", links + `,"user":{"id":7,"login":"ada"` + links + `},"labels":[{"id":1,"name":"bug"},{"id":2,"name":"help"}]`},
		{"long strings", `,"body":"` + strings.Repeat(`A line of the café's \"report\", in Markdown.\r\n`, 80) + `"`},
		{"tiny objects", ""},
	} {
		for _, size := range []int{mb, 10 * mb} {
			count := size / len(listItem(0, shape.members)) / 3 * 3
			for _, f := range []struct{ name, filter, want string }{
				{"pick", `.items | map({name, id})`, `"body":[{"name":"item-000000","id":1000000},{"name":"item-000001",`},
				{"select", `[.items[] | select(.state == "done")]`, `"body":[` + listItem(1, shape.members) + "," + listItem(4, "")[:20]},
				{"length", `.items | length`, fmt.Sprintf(`"body":%d}`, count)},
				{"group_by", `.items | group_by(.state) | map({state: .[0].state, count: length})`, fmt.Sprintf(`{"state":"open","count":%d}]`, count/3)},
				{"sort_by", `.items | sort_by(.id)[:5]`, `"body":[` + listItem(0, shape.members)},
				{"keys", `.items[0] | keys`, `"name",`},
				{"del", `.items | map(del(.id))`, `"body":[{"name":"item-000000","state":"open"`},
			} {
				all = append(all, scenario{
					name: fmt.Sprintf("filter: %s, %s, %s", shape.name, f.name, sizeName(size)), contenders: duckfly(apiCommand + " --mode stdio"),
					makeReply: func() []byte { return list(count, shape.members) },
					tool:      "getItems", arguments: fmt.Sprintf(`{"_jq":%q}`, f.filter), want: f.want,
				})
			}
		}
	}
	return all
}

// listItem has an id that is least for the first item, and otherwise in no order.
func listItem(index int, members string) string {
	id := 1_000_000 + index*2_654_435_761%8_999_993
	return fmt.Sprintf(`{"id":%d,"name":"item-%06d","state":%q%s}`, id, index, []string{"open", "done", "hold"}[index%3], members)
}

func list(count int, members string) []byte {
	items := make([]string, count)
	for i := range items {
		items[i] = listItem(i, members)
	}
	return []byte(`{"items":[` + strings.Join(items, ",") + "]}")
}
