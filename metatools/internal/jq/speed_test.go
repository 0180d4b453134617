package jq

import (
	"fmt"
	"math/rand/v2"
	"runtime/debug"
	"strings"
	"testing"
)

// sampleReplies returns lists of about a megabyte, shaped as APIs give them.
func sampleReplies() map[string][]byte {
	random := rand.New(rand.NewPCG(1, 2))
	list := func(more string) []byte {
		text := []byte(`{"total":1,"items":[`)
		for len(text) < mebibyte {
			text = fmt.Appendf(text, `{"id":%d,"name":"n%x","state":%q%s},`, random.IntN(1e7), random.Uint32(), []string{"open", "closed", "draft"}[random.IntN(3)], more)
		}
		return append(text[:len(text)-1], "]}"...)
	}
	var links string
	for i := range 20 {
		links += fmt.Sprintf(`,"link%d_url":"https://api.example.com/repos/octo/hello/link%[1]d","count%[1]d":%[1]d`, i)
	}
	return map[string][]byte{
		"small": list(""),
		"usual": list(`,"url":"https://api.example.com/items/1234","price":12.75,"tags":["new","sale"],"owner":{"id":7,"team":null},"note":"the quick brown fox"`),
		"wide":  list(links + `,"user":{"id":7,"login":"ada"` + links + `},"labels":[{"id":1,"name":"bug"},{"id":2,"name":"help"}]`),
		"texts": list(`,"body":"` + strings.Repeat(`A line of the café's \"report\", in Markdown.\r\n`, 80) + `"`),
	}
}

func BenchmarkEvaluate(b *testing.B) {
	defer debug.SetGCPercent(debug.SetGCPercent(400)) // as in a worker
	replies := sampleReplies()
	for _, shape := range []string{"small", "usual", "wide", "texts"} {
		for _, c := range [][2]string{
			{"pick", `.items | map({name, id})`},
			{"select", `[.items[] | select(.state == "open")]`},
			{"length", `.items | length`},
			{"group_by", `.items | group_by(.state) | map({state: .[0].state, count: length})`},
			{"sort_by", `.items | sort_by(-.id)[:10]`},
			{"keys", `.items[0] | keys`},
			{"del", `.items | map(del(.name))`},
		} {
			b.Run(shape+"/"+c[0], func(b *testing.B) {
				b.ReportAllocs()
				for b.Loop() {
					if reply := evaluate(c[1], replies[shape]); reply.Kind == kindFailure {
						b.Fatal(string(reply.Payload))
					}
				}
			})
		}
	}
}
