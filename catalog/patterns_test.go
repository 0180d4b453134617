package catalog

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

func catalogOf(tools ...*Tool) *Catalog {
	var entries []*Entry
	for _, tool := range tools {
		entries = append(entries, &Entry{Name: tool.qualifier() + tool.Name, Tool: tool, Unlisted: true})
	}
	return New(Contents{Tools: entries}, nil)
}

func TestNearPatternsKeepTheNameOfAServerThatIsDown(t *testing.T) {
	patterns := catalogOf(&Tool{Server: "db2", Name: "drop"}).Patterns()
	patterns.isServer = func(name string) bool { return name == "db1" || name == "db2" }
	for pattern, want := range map[string][]string{
		"db1__drop": nil,
		"db2__drop": nil,
		"db3__drop": {"db?__drop"},
		"db2__dorp": {"db2__drop"},
	} {
		if got := patterns.Near(pattern); !slices.Equal(got, want) {
			t.Errorf("%s gave %q, want %q", pattern, got, want)
		}
	}
}

func TestNearPatternsFollowTheTools(t *testing.T) {
	c := catalogOf(&Tool{Name: "drop"})
	before := c.Patterns().Near("dorp")
	c.Publish(catalogOf(&Tool{Name: "drop"}, &Tool{Name: "dorp"}).source)
	if after := c.Patterns().Near("dorp"); len(before) != 1 || after != nil {
		t.Errorf("got %q, and then %q", before, after)
	}
}

func TestTheIndexAgreesWithTryingEveryTool(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	pick := func(from ...string) string { return from[random.IntN(len(from))] }
	word := func() string {
		return pick("a", "A", "ab", "b_", "_c", "é", "É", "e\u0301", "e", "tag", "a b", "x:y")
	}
	matched := 0
	for range 200 {
		var tools []*Tool
		for range 8 {
			tool := &Tool{Server: pick("", word(), word()), Name: word() + word()}
			tool.ListedName = pick(tool.qualifier(), "p_") + tool.Name
			if random.IntN(2) == 0 {
				tool.Method, tool.Path, tool.OperationID, tool.Tags = pick("GET", "PUT"), "/"+word(), pick("", word()), []string{word()}
			}
			tools = append(tools, tool)
		}
		patterns := catalogOf(tools...).Patterns()
		for range 100 {
			pattern := pick("", "", "*", word()+"__", "?__") + pick("", "", "tag:", "tag: ", "get /", "PUT  /", "/", "p_") + pick(word(), "*") + pick("", "", "*", "?", word())
			includes := slices.ContainsFunc(tools, func(tool *Tool) bool { return tool.IsIncludedBy(pattern) })
			excludes := slices.ContainsFunc(tools, func(tool *Tool) bool { return tool.IsExcludedBy(pattern) })
			if patterns.Includes(pattern) != includes || patterns.Excludes(pattern) != excludes {
				t.Fatalf("%q should include %t and exclude %t in %q", pattern, includes, excludes, patterns.index().names.Bytes())
			}
			if includes && !strings.HasPrefix(pattern, "*") {
				matched++
			}
		}
	}
	if matched < 1000 {
		t.Errorf("only %d patterns matched", matched)
	}
}

func TestAnExclusionIgnoresCaseAndTheFormOfAccentsInEveryForm(t *testing.T) {
	tool := &Tool{Server: "shop", Name: "dropPet", Method: "DELETE", Path: "/pets", Tags: []string{"admin", "café"}}
	for _, pattern := range []string{"Tag:Admin", "SHOP__TAG: admin", "delete /Pets", "/PETS", "Shop__droppet", "DROP*", "tag:CAFE\u0301"} {
		if !tool.IsExcludedBy(pattern) {
			t.Errorf("%s does not exclude the tool", pattern)
		}
	}
}
