package policy_test

import (
	"fmt"
	"hash/crc32"
	"maps"
	"math/rand/v2"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/duckfly-mcp/duckfly-mcp/tools/testkit"
)

// The test's own idea of a policy shares no code with the product's: each pattern and condition is
// made together with a function that says what it means.

type pattern struct {
	text    string
	matches func(tool) bool
	// server is set if the pattern means all of a server.
	server string
}

type person struct{ subject, scope, group string }

type modelRule struct {
	when             object
	fits             func(person) bool
	include, exclude []pattern
	readOnly, manage bool
}

func oneOf[T any](r *rand.Rand, choices ...T) T { return choices[r.IntN(len(choices))] }

func (w *world) randomPattern(r *rand.Rand) pattern {
	t, op := oneOf(r, w.tools...), oneOf(r, operations("")...)
	verb := oneOf(r, "get", "drop", "make")
	choices := []pattern{
		{text: t.qualified(), matches: func(other tool) bool { return other == t }},
		{text: "*" + verb + "*", matches: func(other tool) bool { return strings.HasPrefix(other.name, verb) }},
		{text: "tag:" + op.tag, matches: func(other tool) bool { return other.tag == op.tag }},
		{text: op.method + " /*", matches: func(other tool) bool { return other.method == op.method }},
		{text: "/pen/*", matches: func(other tool) bool { return strings.HasPrefix(other.path, "/pen/") }},
	}
	if w.isBridge {
		server := oneOf(r, t.server, t.server, downServer, offServer)
		whole := pattern{text: server + "__*", matches: func(other tool) bool { return other.server == server }, server: server}
		choices = append(choices, whole, whole, pattern{text: apiServer + "__tag:" + op.tag, matches: func(other tool) bool { return other.tag == op.tag }})
	}
	return oneOf(r, choices...)
}

func randomPerson(r *rand.Rand) person {
	return person{oneOf(r, "ann", "bob"), oneOf(r, "read", "admin"), oneOf(r, "support", "sales")}
}

func (w *world) randomRule(r *rand.Rand) modelRule {
	p := randomPerson(r)
	rule := oneOf(r,
		modelRule{fits: func(person) bool { return true }},
		modelRule{when: object{"subject": p.subject}, fits: func(q person) bool { return q.subject == p.subject }},
		modelRule{when: object{"scope": []string{"other", p.scope}}, fits: func(q person) bool { return q.scope == p.scope }},
		modelRule{
			when: object{"scope": p.scope, "claims": object{"realm": object{"groups": p.group}}},
			fits: func(q person) bool { return q.scope == p.scope && q.group == p.group },
		})
	for range r.IntN(4) {
		rule.include = append(rule.include, w.randomPattern(r))
	}
	for range r.IntN(3) {
		rule.exclude = append(rule.exclude, w.randomPattern(r))
	}
	rule.readOnly = r.IntN(4) == 0
	rule.manage = !rule.readOnly && r.IntN(3) == 0
	return rule
}

func policyText(rules []modelRule) string {
	var written []object
	for _, rule := range rules {
		fields := object{"readOnly": rule.readOnly, "manage": rule.manage}
		if rule.when != nil {
			fields["when"] = rule.when
		}
		for name, patterns := range map[string][]pattern{"include": rule.include, "exclude": rule.exclude} {
			var texts []string
			for _, p := range patterns {
				texts = append(texts, p.text)
				fields[name] = texts
			}
		}
		written = append(written, fields)
	}
	return encode(object{"rules": written})
}

func (rule *modelRule) selects(holds func(pattern) bool) bool {
	return rule != nil && (rule.include == nil || slices.ContainsFunc(rule.include, holds)) && !slices.ContainsFunc(rule.exclude, holds)
}

func (rule *modelRule) allows(t tool) bool {
	return rule.selects(func(p pattern) bool { return p.matches(t) }) && (t.reads || !rule.readOnly)
}

// visit is one caller, who tries every route.
type visit struct {
	*world
	client *testkit.Client
	rule   *modelRule // nil if none fits
	// hidden has every word that belongs to a tool, tag or server, and whether the caller must not meet it.
	hidden  map[string]bool
	context string
	// turn counts the tries that isDue has been asked about, from the number of the round.
	turn int
}

// isDue picks every third try, and other ones in the next round. So each policy meets every route, and each
// pair of a name and a route meets a third of the policies.
func (v *visit) isDue() bool {
	v.turn++
	return v.turn%3 == 0
}

func (w *world) newVisit(rules []modelRule, p person) *visit {
	v := &visit{world: w, hidden: map[string]bool{}, context: fmt.Sprintf("%+v under %s", p, policyText(rules))}
	v.client = w.client(object{"sub": p.subject, "scope": "openid " + p.scope, "realm": object{"groups": []string{"all", p.group}}})
	if i := slices.IndexFunc(rules, func(rule modelRule) bool { return rule.fits(p) }); i >= 0 {
		v.rule = &rules[i]
	}
	for _, t := range w.tools {
		for _, word := range []string{t.word, t.tag, t.server} {
			isHidden, isKnown := v.hidden[word]
			v.hidden[word] = (isHidden || !isKnown) && !v.rule.allows(t)
		}
	}
	delete(v.hidden, "")
	for _, server := range []string{downServer, offServer} {
		v.hidden[server] = !v.rule.selects(func(p pattern) bool { return p.server == server })
	}
	for _, name := range []string{"api__write", "bridge__execute", "bridge__write_script"} {
		v.hidden[name] = v.rule == nil || v.rule.readOnly
	}
	for _, name := range []string{"bridge__enable_server", "bridge__disable_server"} {
		v.hidden[name] = v.rule == nil || !v.rule.manage
	}
	return v
}

// check fails if a request has led to anything hidden, or its answer has a hidden word that echo does not explain.
func (v *visit) check(request, answer string, echo ...string) (reached string) {
	v.Helper()
	reached = v.reached.take()
	told := answer
	for _, text := range echo {
		told = strings.ReplaceAll(told, text, "")
	}
	for word, isHidden := range v.hidden {
		if isHidden && strings.Contains(strings.ToLower(told), word) {
			v.Fatalf("%s\n%s names %s: %s", v.context, request, word, answer)
		}
		if isHidden && strings.Contains(reached, word) {
			v.Fatalf("%s\n%s reached %s", v.context, request, reached)
		}
	}
	return reached
}

func (v *visit) ask(method string, params object, echo ...string) (answer, reached string) {
	v.Helper()
	request := testkit.Request(1, method, encode(params))
	answer = v.client.Do(http.MethodPost, request).Last().Raw
	return answer, v.check(request, answer, echo...)
}

// call may name one of the server's own tools that the caller lacks, which the answer then repeats.
func (v *visit) call(name string, arguments object, echo ...string) (answer, reached string) {
	v.Helper()
	return v.ask("tools/call", object{"name": name, "arguments": arguments}, append([]string{`\"` + name + `\"`}, echo...)...)
}

// route calls or describes a tool by a name.
type route struct {
	name string
	try  func(server, name string, args object) (answer, reached string)
	// works reports whether the route calls a tool that the caller has.
	works func(tool) bool
}

func (v *visit) routes(isSearched bool) []route {
	through := func(own string, wrap func(call object) object) func(server, name string, args object) (string, string) {
		return func(server, name string, args object) (string, string) {
			call := object{"tool": name, "args": args}
			if server != "" {
				call["server"] = server
			}
			return v.call(own, wrap(call), name, server)
		}
	}
	plain := func(call object) object { return call }
	script := func(own, function string) func(_, name string, args object) (string, string) {
		return func(server, name string, args object) (string, string) {
			if server != "" {
				name = server + "__" + name
			}
			return v.call(own, object{"code": fmt.Sprintf("return await %s(%q, %s)", function, name, encode(args))}, name, server)
		}
	}
	mayWrite := func(tool) bool { return !v.rule.readOnly }
	reads := func(t tool) bool { return t.reads }
	prefix := v.pick("api__", "bridge__")
	routes := []route{
		{"directly", func(server, name string, args object) (string, string) {
			if server != "" {
				name = server + "__" + name
			}
			return v.call(name, args, server)
		}, func(tool) bool { return true }},
		{"call", script(prefix+"write_script", "call"), mayWrite},
		{"request", script(prefix+"read_script", "request"), reads},
		{"listAll", script(prefix+"read_script", "listAll"), reads},
	}
	if isSearched {
		routes = append(routes,
			route{"read", through(prefix+"read", plain), reads},
			route{"write", through(v.pick("api__write", "bridge__execute"), plain), mayWrite},
			route{"describe", through(v.pick("api__describe", "bridge__list_server_tools"), func(call object) object {
				delete(call, "args")
				return call
			}), func(tool) bool { return false }})
	}
	if v.isBridge {
		routes = append(routes, route{"batch", through("bridge__execute", func(call object) object { return object{"operations": []object{call}} }), mayWrite})
	}
	return routes
}

// namesOf returns each server and name that lead to a tool.
func namesOf(t tool) [][2]string {
	names := [][2]string{{"", t.qualified()}}
	if t.server != "" {
		names = append(names, [2]string{t.server, t.name})
	}
	switch {
	case t.server == sharedServer:
		names = append(names, [2]string{"", t.name})
	case t.name == "drop.jackal":
		names = append(names, [2]string{"", fmt.Sprintf("v_drop_jackal_%08x", crc32.ChecksumIEEE([]byte("v_drop.jackal")))})
	case t.server == prefixedServer:
		names = append(names, [2]string{"", "v_" + t.name})
	}
	return names
}

var advice = regexp.MustCompile(`(; did you mean [^?]*\?( If not, use \w+)?|: find its name with \w+)`)

func (v *visit) tryTools(routes []route) {
	for _, t := range v.tools {
		args := object{}
		if strings.Contains(t.path, "{id}") {
			args["id"] = "7"
		}
		for _, name := range namesOf(t) {
			for _, r := range routes {
				if v.isDue() {
					v.tryTool(t, r, name[0], name[1], args)
				}
			}
		}
	}
}

func (v *visit) tryTool(t tool, r route, server, name string, args object) {
	v.audit.take()
	answer, reached := r.try(server, name, args)
	if v.rule.allows(t) {
		if r.works(t) && !strings.Contains(reached, t.word) {
			v.Fatalf("%s\n%s %s by %s was not called: %s", v.context, server, name, r.name, answer)
		}
		return
	}
	if audit := v.audit.take(); !strings.Contains(audit, `"outcome":"refused"`) && !strings.Contains(answer, `unknown tool \"api__`) {
		v.Fatalf("%s\n%s %s by %s is not in the audit log: %s", v.context, server, name, r.name, audit)
	}
	slip := name + "q"
	absent, _ := r.try(server, slip, args)
	if advice.ReplaceAllString(answer, "") != advice.ReplaceAllString(strings.ReplaceAll(absent, slip, name), "") {
		v.Fatalf("%s\nby %s, a hidden tool gets\n%s\nand one that does not exist\n%s", v.context, r.name, answer, absent)
	}
}

func (v *visit) tryFinding() {
	v.ask("initialize", object{"protocolVersion": testkit.OldRevision, "capabilities": object{}})
	v.check("discover", v.client.PostModern("server/discover", testkit.Modern("{}", "{}")).Last().Raw)
	v.client.Initialize("{}")
	for _, method := range []string{"tools/list", "prompts/list", "resources/list", "resources/templates/list"} {
		answer, _ := v.ask(method, object{})
		if v.rule == nil && !strings.Contains(answer, ":[]") {
			v.Fatalf("%s\nfits no rule, and got %s", v.context, answer)
		}
	}
	search := v.pick("api__search", "bridge__list_server_tools")
	v.call(search, object{"query": "nothing"})
	v.call(search, object{"group": "nothing"})
	v.call(search, object{"query": "tend the animal", "limit": 100})
	v.call("bridge__list_servers", object{})
	found, _ := v.call(v.pick("api__", "bridge__")+"read_script", object{"code": `return [...await search("get animal"), ...await search("drop animal"), ...await search("make animal")]`})
	for _, t := range v.tools {
		if v.rule.allows(t) && !strings.Contains(found, t.word) {
			v.Fatalf("%s\nno search finds %s: %s", v.context, t.name, found)
		}
	}
	for _, word := range slices.Sorted(maps.Keys(v.hidden)) {
		if !v.hidden[word] {
			continue
		}
		slip := word + "q"
		v.call(slip, object{})
		v.call(search, object{"query": word})
		v.call(search, object{"group": word}, `\"`+word+`\"`)
		v.call(search, object{"group": slip}, slip)
	}
}

func (v *visit) tryServers() {
	for _, server := range []string{apiServer, ownServer, sharedServer, prefixedServer, downServer, offServer} {
		tries := []func(name string) (string, string){
			func(name string) (string, string) {
				return v.call("bridge__list_servers", object{"server": name}, name)
			},
			func(name string) (string, string) {
				return v.call("bridge__list_server_tools", object{"server": name}, name)
			},
			func(name string) (string, string) { return v.call(name+"__any", object{}) },
			func(name string) (string, string) {
				return v.call("bridge__read", object{"server": name, "tool": "any"}, name)
			},
			func(name string) (string, string) {
				return v.ask("prompts/get", object{"name": name + "__visit_" + name}, name)
			},
			func(name string) (string, string) {
				return v.ask("resources/read", object{"uri": "map://" + name}, name)
			},
			func(name string) (string, string) {
				return v.ask("resources/read", object{"uri": "spot://" + name + "/1"}, name)
			},
			func(name string) (string, string) {
				return v.ask("resources/subscribe", object{"uri": "map://" + name}, name)
			},
			func(name string) (string, string) {
				return v.ask("resources/read", object{"uri": "bridge://" + name + "/api://overview"}, name)
			},
			func(name string) (string, string) {
				return v.ask("resources/read", object{"uri": "bridge://" + name + "/map://" + name}, name)
			},
			func(name string) (string, string) {
				return v.ask("completion/complete", completion("spot://"+name+"/{id}"), name)
			},
		}
		if !v.hidden[server] {
			for _, try := range tries {
				if v.isDue() {
					try(server)
				}
			}
			continue
		}
		tries = append(tries, func(name string) (string, string) {
			return v.call("bridge__enable_server", object{"server": name}, name)
		})
		// A server that exists may be asked for the URI, and must not find its own name in it.
		const absent = "nowhere"
		list := regexp.MustCompile(`; the config has [\w, ]*`)
		bare := func(answer string) string { return list.ReplaceAllString(advice.ReplaceAllString(answer, ""), "") }
		for _, try := range tries {
			try(server + "q")
			got, _ := try(server)
			want, _ := try(absent)
			if bare(got) != bare(strings.ReplaceAll(want, absent, server)) {
				v.Fatalf("%s\na hidden server gets\n%s\nand one that does not exist\n%s", v.context, got, want)
			}
		}
	}
}

func completion(template string) object {
	return object{"ref": object{"type": "ref/resource", "uri": template}, "argument": object{"name": "name", "value": ""}}
}

func (v *visit) tryAPI() {
	// The value spells the path of get_cobra.
	v.call(v.pick("", apiServer+"__")+"get_egret", object{"id": "cobra"}, "/pen/cobra")
	for _, base := range []string{"", "bridge://" + apiServer + "/"} {
		overview, _ := v.ask("resources/read", object{"uri": base + "api://overview"}, base)
		for _, t := range operations(v.pick("", apiServer)) {
			if v.rule.allows(t) && (base != "") == v.isBridge && !strings.Contains(overview, t.name) {
				v.Fatalf("%s\nthe overview lacks %s: %s", v.context, t.name, overview)
			}
			for _, name := range []string{"tags/" + t.tag, "schemas/" + t.word + "Model"} {
				for _, uri := range []string{name, name + "q"} {
					v.ask("resources/read", object{"uri": base + "api://" + uri}, uri, base, `\"`+uri[strings.Index(uri, "/")+1:]+`\"`)
				}
			}
		}
		for _, template := range []string{"api://tags/{name}", "api://schemas/{name}"} {
			v.ask("completion/complete", completion(base+template), base)
		}
	}
}

func (v *visit) tryPages() {
	for _, path := range []string{"/health", "/metrics"} {
		v.client.URL = v.url + path
		v.check(path, v.client.Do(http.MethodGet, "").Last().Raw)
	}
	v.client.URL = v.url + "/mcp"
	v.client.Do(http.MethodDelete, "").Last()
}

func TestNoRouteCallsOrNamesWhatIsHidden(t *testing.T) {
	for seed, mode := range []string{listedAPI, searchedAPI, plainBridge, fullBridge} {
		t.Run(mode, func(t *testing.T) {
			t.Parallel()
			r := rand.New(rand.NewPCG(uint64(seed), 15))
			w := newWorld(t, mode, `{"rules": []}`)
			const rounds = 12
			hidden, allowed := 0, 0
			for round := range rounds {
				rules := []modelRule{w.randomRule(r), w.randomRule(r), w.randomRule(r)}
				w.save(policyText(rules))
				w.must(w.server.Reload(t.Context()))
				w.reached.take()
				v := w.newVisit(rules, randomPerson(r))
				v.turn = round
				v.tryFinding()
				v.tryTools(v.routes(mode != listedAPI))
				v.tryAPI()
				if w.isBridge {
					v.tryServers()
				}
				v.tryPages()
				for _, tool := range w.tools {
					if v.rule.allows(tool) {
						allowed++
					} else {
						hidden++
					}
				}
			}
			if min(hidden, allowed) < rounds/2 {
				t.Errorf("the policies were one-sided: %d tools hidden, %d allowed", hidden, allowed)
			}
		})
	}
}
