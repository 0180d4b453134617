package script

import (
	"bytes"
	"context"
	"encoding/json"
	"math"
	"math/big"
	"reflect"
	"strings"
	"testing"
	"unicode/utf8"

	"pgregory.net/rapid"

	"github.com/duckfly-mcp/duckfly-mcp/internal/rawjson"
)

func jsonValue(depth int) *rapid.Generator[any] {
	leaves := []*rapid.Generator[any]{
		rapid.Just[any](nil), rapid.Bool().AsAny(), rapid.String().AsAny(), rapid.Int64().AsAny(), rapid.Uint64().AsAny(),
		rapid.Map(rapid.Int32(), func(n int32) any { return float64(n) + 0.25 }),
	}
	if depth > 0 {
		leaves = append(leaves, rapid.SliceOfN(jsonValue(depth-1), 0, 4).AsAny(), rapid.MapOfN(rapid.String(), jsonValue(depth-1), 0, 4).AsAny())
	}
	return rapid.OneOf(leaves...)
}

// sendBack has a script read a reply, send it to a tool and return it.
func sendBack(t *testing.T, r *Runner, reply []byte) (sent []byte, outcome Outcome) {
	t.Helper()
	outcome = r.Run(t.Context(), `const body = await call("get"); await call("put", {body}); return body`, func(_ context.Context, req Request) Response {
		sent = rawjson.Get(req.Args, "body")
		return Response{Value: reply}
	})
	return sent, outcome
}

// meaning decodes JSON into what a script must keep of it: every digit of an integer, and the nearest
// float64 of any other number. isRefused is set if the value has a number that a call does not take.
func meaning(text []byte) (value any, isRefused bool) {
	var convert func(value any) any
	convert = func(value any) any {
		switch value := value.(type) {
		case []any:
			for i := range value {
				value[i] = convert(value[i])
			}
		case map[string]any:
			for key := range value {
				value[key] = convert(value[key])
			}
		case json.Number:
			if integer, ok := new(big.Int).SetString(value.String(), 10); ok && integer.BitLen() > 53 {
				return value
			}
			f, _ := value.Float64()
			isRefused = isRefused || math.IsInf(f, 0) || maxSafeInteger < math.Abs(f) && math.Abs(f) < 1e21
			return f
		}
		return value
	}
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.UseNumber()
	_ = decoder.Decode(&value) // What is not JSON then differs from what is.
	return convert(value), isRefused
}

func checkRoundTrip(t *testing.T, r *Runner, reply []byte) {
	t.Helper()
	sent, outcome := sendBack(t, r, reply)
	want, isRefused := meaning(reply)
	if isRefused != (outcome.Error != nil) {
		t.Fatalf("%s gave the error %+v", reply, outcome.Error)
	}
	for _, text := range [][]byte{sent, outcome.Value} {
		if got, _ := meaning(text); !isRefused && !reflect.DeepEqual(got, want) {
			t.Fatalf("%s came back as %s", reply, text)
		}
	}
}

func TestAReplyGoesOutAgainAsItCame(t *testing.T) {
	r := newRunner(t)
	for seed := range 200 {
		reply, _ := json.Marshal(jsonValue(3).Example(seed))
		checkRoundTrip(t, r, reply)
	}
	const halfAnEmoji = `["cut \ud83d","\ude00\n"]`
	if sent, _ := sendBack(t, r, []byte(halfAnEmoji)); !strings.EqualFold(string(sent), halfAnEmoji) {
		t.Errorf("%s came back as %s", halfAnEmoji, sent)
	}
}

func FuzzValues(f *testing.F) {
	f.Add(`{"id":9007199254740993,"n":[-9007199254740992,9007199254740991,-0,1.50,1e21,5e-324,100000000000000000000000000001]}`)
	f.Add(`{"__proto__":{"toJSON":1},"":"\ud83d\ude00\u2028\ufffd\/","7":null,"7":[{}],"length":true}`)
	f.Add(`[1e18,1e999]`)
	r := newRunner(f)
	f.Fuzz(func(t *testing.T, reply string) {
		if rawjson.Check([]byte(`{"args":{"body":`+reply+"}}")) == nil && rawjson.Check([]byte(reply)) == nil && utf8.ValidString(reply) {
			checkRoundTrip(t, r, []byte(reply))
		}
	})
}
