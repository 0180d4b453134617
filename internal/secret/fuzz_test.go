package secret

import (
	"bytes"
	"encoding/json"
	"math/rand/v2"
	"strings"
	"testing"
)

// redactorsOf returns one secret in each of the ways that it can be given.
func redactorsOf(value string) []Redactor {
	return []Redactor{basic("ada:" + value), Redactor{}.With("k", value), Redactor{}.With("Authorization", "Bearer "+value)}
}

// checkScreen fails if the quick screen changes what a search for every pattern gives.
func checkScreen(t *testing.T, r Redactor, data []byte) {
	t.Helper()
	got, _ := r.Data(data)
	if want, _ := r.hide(data); !bytes.Equal(got, want) {
		t.Fatalf("%q\n got %q\nwant %q", data, got, want)
	}
}

func TestTheScreenDropsNoMatch(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	parts := append(strings.Fields(`admin admin admin `+key+` ada ada: pin pin= k k= password api key value name -- : = , " ' \ [ < > / %3D %26 + Bearer x`), " ", " ", "\n", "\t")
	text := func() string {
		var joined strings.Builder
		for range 1 + random.IntN(5) {
			joined.WriteString(parts[random.IntN(len(parts))])
		}
		return joined.String()
	}
	redactors := append(redactorsOf("admin"), redactorsOf(key)[1])
	for i := range 3000 {
		var record bytes.Buffer
		encoder := json.NewEncoder(&record)
		encoder.SetEscapeHTML(i%8 == 0)
		encoder.SetIndent("", strings.Repeat(" ", i%2))
		if err := encoder.Encode([]map[string]any{{text(): text()}, {"name": text(), "value": []string{text()}}}[i%4/2]); err != nil {
			t.Fatal(err)
		}
		padding := strings.Repeat(" ", i%3*random.IntN(minSampledText))
		for _, r := range redactors {
			checkScreen(t, r, []byte(padding+record.String()))
			checkScreen(t, r, []byte(padding+text()))
		}
	}
}

func FuzzData(f *testing.F) {
	f.Add("admin", `{"password":"admin","a":["\u0061dmin\\"]}`)
	f.Add("admin", `{"api key": ["admin"],"log":"a\npin=admin ada:admin"}`)
	f.Add(key, "data: {\"k\":1}\n"+key+strings.Repeat(".", minSampledText))
	f.Fuzz(func(t *testing.T, value, text string) {
		data := []byte(text)
		for _, r := range redactorsOf(value) {
			checkScreen(t, r, data)
			got, changed := r.Data(data)
			if changed == bytes.Equal(got, data) && !strings.Contains(text, Marker) {
				t.Fatalf("changed is %v for %q", changed, got)
			}
			if isJSON(data) && !json.Valid(got) {
				t.Fatalf("the JSON is broken: %q", got)
			}
		}
		// A long key is gone from any text that it is put in, both as it is and as a JSON string.
		withKey := text + key + value
		quoted, _ := json.Marshal(withKey)
		for _, data := range [][]byte{[]byte(withKey), quoted} {
			if got, _ := (Redactor{}).With("", key).Data(data); bytes.Contains(got, []byte(key)) {
				t.Fatalf("the key shows in %q", got)
			}
		}
	})
}
