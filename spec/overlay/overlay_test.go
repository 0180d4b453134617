package overlay_test

import (
	"fmt"
	"runtime"
	"strings"
	"testing"

	"github.com/duckfly-mcp/duckfly-mcp/internal/rawjson"
	"github.com/duckfly-mcp/duckfly-mcp/spec/overlay"
)

func apply(document, actions string) (string, error) {
	o, err := overlay.Parse([]byte(`{"overlay":"1.1.0","actions":[` + actions + `]}`))
	if err != nil {
		return "", err
	}
	d := overlay.NewDocument(rawjson.Members([]byte(document)))
	if err := d.Apply(o); err != nil {
		return "", err
	}
	return string(d.JSON()), nil
}

func TestChanges(t *testing.T) {
	for name, c := range map[string]struct{ document, actions, want string }{
		"order and digits survive": {
			`{"z":{"b":18446744073709551616,"a":1.10},"y":[ 1e2 ]}`, `{"target":"$.z","update":{"c":0.30000000000000000004,"a":2.50}}`,
			`{"z":{"b":18446744073709551616,"a":2.50,"c":0.30000000000000000004},"y":[ 1e2 ]}`,
		},
		"objects merge and arrays join": {`{"a":{"b":{"c":[1]}}}`, `{"target":"$","update":{"a":{"b":{"c":[2],"d":3}}}}`, `{"a":{"b":{"c":[1,2],"d":3}}}`},
		"an array gains entries":        {`{"a":[]}`, `{"target":"$.a","update":{"b":1}},{"target":"$.a","update":[2,3]},{"target":"$.a","update":"x"}`, `{"a":[{"b":1},2,3,"x"]}`},
		"a primitive is replaced":       {`{"a":"x","b":[1,2]}`, `{"target":"$.a","update":"y"},{"target":"$.b[-1]","update":null}`, `{"a":"y","b":[1,null]}`},
		"an empty section is kept":      {`{"tags":[1],"get":null}`, `{"target":"$","update":{"tags":null,"get":{"a":1}}}`, `{"tags":[1],"get":{"a":1}}`},
		"several elements go":           {`{"a":[1,2,1,3,1]}`, `{"target":"$.a[?@==1]","remove":true}`, `{"a":[2,3]}`},
		"nested matches go":             {`{"a":{"x":{"x":1}},"x":2}`, `{"target":"$..x","remove":true,"update":1}`, `{"a":{}}`},
		"a node changes once":           {`{"a":[]}`, `{"target":"$['a','a']","update":1}`, `{"a":[1]}`},
		"a repeated name is covered":    {`{"a":{},"a":{}}`, `{"target":"$.a","update":{"b":1}}`, `{"a":{"b":1},"a":{"b":1}}`},
		"a name has hyphens":            {`{"x-a":{"b.c-d":{"x-e":1}}}`, `{"target":"$.x-a['b.c-d']..x-e","update":2}`, `{"x-a":{"b.c-d":{"x-e":2}}}`},
		"a move": {
			`{"old":{"a":1}}`, `{"target":"$.old","update":{"b":2}},{"target":"$","update":{"new":{}}},{"target":"$.new","copy":"$.old"},{"target":"$.old","remove":true}`,
			`{"new":{"a":1,"b":2}}`,
		},
		"targets share nothing": {
			`{"a":{},"b":{}}`, `{"target":"$.*","update":{"c":{}}},{"target":"$.a.c","update":{"d":1}}`, `{"a":{"c":{"d":1}},"b":{"c":{}}}`,
		},
		"text is no number":     {`{"a":[{"n":1},{"n":"1"}]}`, `{"target":"$.a[?'1'==@.n]","remove":true}`, `{"a":[{"n":1}]}`},
		"a dollar is a letter":  {`{"a":["$top","top","$t\np"]}`, `{"target":"$.a[?match(@,'$t.p')]","remove":true}`, `{"a":["top","$t\np"]}`},
		"a repeat is described": {`{"a":[1,2,3]}`, `{"target":"$.a[0]","remove":true},{"target":"$.a[0]","remove":true,"description":"The second"}`, `{"a":[3]}`},
		"a search sees what was added": {
			`{"a":{"x":1},"b":{}}`, `{"target":"$..x","update":2},{"target":"$..x","update":3},{"target":"$.b","update":{"c":{"x":4}}},{"target":"$..x","remove":true}`,
			`{"a":{},"b":{"c":{}}}`,
		},
		"a filter sees earlier changes": {
			`{"a":{"n":{"m":1}}}`, `{"target":"$[?@.n.m==1].n","update":{"m":2}},{"target":"$[?@.n.m==2]","remove":true}`, `{}`,
		},
	} {
		t.Run(name, func(t *testing.T) {
			if got, err := apply(c.document, c.actions); got != c.want {
				t.Errorf("got %s, %v\nwant %s", got, err, c.want)
			}
		})
	}
}

func TestFaultyActions(t *testing.T) {
	const document = `{"info":{"title":"T"},"tags":[{"name":"a"}],"paths":{"/pets":{"get":{"responses":{},"requestBody":{"$ref":"#/b"}},"put":{"x-mcp":true}}}}`
	for action, want := range map[string]string{
		`{"target":"$.paths['/pet'].get","remove":true}`:                     `matches nothing: $.paths has no "/pet" (it has "/pets")`,
		`{"target":"$.paths.*[?@.operationId=='x']","remove":true}`:          `$.paths['/pets'] has no [?@["operationId"] == "x"]`,
		`{"target":"$.paths.*.get.requestBody.content","remove":true}`:       `it is a reference; target what "#/b" points to`,
		`{"target":"$.paths./pets","remove":true}`:                           "put a name that has a character such as / or { in brackets",
		`{"update":{}, "target":"\u0024"}`:                                   "it repeats action 1",
		`{"target":"$","description":{"update":{"x-mcp":false}}}`:            `its "description" must be text`,
		`{"target":"$.paths.*.get","update":{"remove":true}}`:                `its "remove" is inside its "update", so $.paths['/pets'].get would stay`,
		`{"target":"$.tags[?@.name || search(@.name,'^b')]","remove":true}`:  "has ^, which is no anchor",
		`{"target":"$.tags[?@.name || match(@.name,'b$|c')]","remove":true}`: "has $, which is no anchor",
		`{"target":"$.tags[?@.name || match(@.name,'*b')]","remove":true}`:   `the pattern "*b" is not valid`,
		`{"remove":true}`:                                                   `its "target" must be a JSONPath`,
		`{"target":"$.info"}`:                                               "it changes nothing",
		`{"target":"$.info","update":null}`:                                 `its "update" is empty`,
		`{"target":"$.info","removed":true}`:                                `unknown field "removed"`,
		`{"target":"$.info","remove":"true"}`:                               "write true or false",
		`{"target":"$.info","remove":true,"target":"$.tags"}`:               `"target" twice`,
		`{"target":"$.info","update":{},"copy":"$.info"}`:                   "make them two actions",
		`{"target":"$.info","copy":"$.*"}`:                                  "matches 3 places",
		`{"target":"$","remove":true}`:                                      "the whole document",
		`{"target":"$","update":{"info":{"title":{}}}}`:                     "$.info.title is a single value, and cannot be merged with an object",
		`{"target":"$['info','tags']","update":{}}`:                         "narrow it to one kind",
		`{"target":"$.paths.*.get","update":{},"x-mcp":false}`:              `indent it under an action's "update"`,
		`{"target":"$.paths.*.get","update":{"x_mcp":false}}`:               "write x-mcp",
		`{"target":"$.paths.*.get","update":{"x-mcp-readonly":false}}`:      "write x-mcp-read-only",
		`{"target":"$.tags[0]","update":{"x-mcp":false}}`:                   "x-mcp has no effect at $.tags[0]",
		`{"target":"$.paths.*.get","update":{"responses":{"x-mcp":false}}}`: "no effect at $.paths['/pets'].get.responses",
		`{"target":"$","update":{"x-mcp-read-only":false}}`:                 "no effect at $;",
		`{"target":"$.paths['/pets']","update":{"x-mcp":false}}`:            "$.paths['/pets'].put has its own x-mcp",
		`{"target":"$.paths","update":{"/pets":{"x-mcp":false}}}`:           "$.paths['/pets'].put has its own x-mcp",
		`{"target":"$.paths","update":{"/pet":{"get":{"x-mcp":false}}}}`:    `$.paths has no "/pet"`,
		`{"target":"$.paths['/pets']","update":{"delete":{"x-mcp":false}}}`: `$.paths['/pets'] has no "delete"`,
	} {
		_, err := apply(document, `{"target":"$","update":{}},`+action)
		if err == nil || !strings.HasPrefix(err.Error(), "action 2: ") || !strings.Contains(err.Error(), want) {
			t.Errorf("%s gives the error %v, want one with %q", action, err, want)
		}
	}
}

func TestGrowthIsBounded(t *testing.T) {
	document := `{"a":["` + strings.Repeat("x", 1<<20) + `"],"b":[` + strings.Repeat("[],", 300) + `[]]}`
	if _, err := apply(document, `{"target":"$.b[*]","copy":"$.a"}`); err == nil || !strings.Contains(err.Error(), "256 MiB") {
		t.Errorf("got %v", err)
	}
}

func TestActionsInAFieldThatIsNotUsed(t *testing.T) {
	for field, want := range map[string]string{
		`"info":{"title":"T","actions":[]}`: `its "actions" is inside "info"`,
		`"info":[{"target":"$.a"}]`:         `its "info" is a list`,
		`"extends":{"actions":[]}`:          `its "extends" must be text`,
		`"info":{"version":1,"contact":{}}`: "<nil>",
	} {
		_, err := overlay.Parse([]byte(`{"overlay":"1.1.0",` + field + `,"actions":[{"target":"$"}]}`))
		if !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%s gives the error %v, want %s", field, err, want)
		}
	}
}

// Allocations stand in for time, since a walk allocates for each node that it passes.
func TestAnActionForEachOperationCostsInStepWithTheirNumber(t *testing.T) {
	for _, action := range []string{
		`{"target":"$.paths['/%d']","remove":true}`,
		`{"target":"$.paths.*[?@.operationId=='op%d']","update":{"operationId":"renamed"}}`,
		`{"target":"$..[?(@.operationId=='op%d' && @.tags)]","remove":true}`,
		`{"target":"$..['/%d'].get","update":{"x-mcp-paging":{"style":"page"}}}`,
	} {
		cost := func(count int) float64 {
			var paths, actions []string
			for i := range count {
				paths = append(paths, fmt.Sprintf(`"/%d":{"get":{"operationId":"op%[1]d","tags":[]}}`, i))
				actions = append(actions, fmt.Sprintf(action, i))
			}
			var before, after runtime.MemStats
			runtime.ReadMemStats(&before)
			if _, err := apply(`{"paths":{`+strings.Join(paths, ",")+"}}", strings.Join(actions, ",")); err != nil {
				t.Fatal(err)
			}
			runtime.ReadMemStats(&after)
			return float64(after.TotalAlloc - before.TotalAlloc)
		}
		if ratio := cost(500) / cost(50); ratio > 20 {
			t.Errorf("%s: ten times the operations allocate %.0f times as much", action, ratio)
		}
	}
}

func TestALaterSearchReachesACopyThroughItsOriginal(t *testing.T) {
	d := overlay.NewDocument(rawjson.Members([]byte(`{"paths":{"/a":{"get":{"id":"own"}}},"items":{"A":{"get":{}},"B":{"get":{"id":"own"}}}}`)))
	d.Link([]string{"paths", "/a"}, []string{"items", "A"})
	o, err := overlay.Parse([]byte(`{"overlay":"1.1.0","actions":[{"target":"$.items.*.get","update":{}},{"target":"$.items.*[?@.id=='own']","remove":true}]}`))
	if err == nil {
		err = d.Apply(o)
	}
	if got, want := string(d.JSON()), `{"paths":{"/a":{}},"items":{"A":{"get":{}},"B":{}}}`; got != want {
		t.Errorf("got %s, %v\nwant %s", got, err, want)
	}
}
