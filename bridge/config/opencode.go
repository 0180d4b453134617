package config

import (
	"cmp"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/duckfly-mcp/duckfly-mcp/internal/glob"
)

// isOpencodeFile reports whether "mcp" holds opencode's servers. VS Code and Gemini CLI keep other things there.
func isOpencodeFile(path string, top object) bool {
	mcp := top.last("mcp")
	if mcp.kind() != '{' || len(topSections(top)) > 0 {
		return false
	}
	return strings.HasPrefix(filepath.Base(path), "opencode.json") || top.hasSchemaFrom("opencode.ai") ||
		slices.ContainsFunc(mcp.members(), isOpencodeEntry)
}

func isOpencodeEntry(m member) bool {
	fields := m.members()
	return fields.last("type").kind() == '"' || fields.last("command").kind() == '['
}

// isOpencodeSetting reports whether a member of "mcp" belongs to opencode's newer layout, and so is no server.
func isOpencodeSetting(m member) bool {
	return (m.name == "servers" || m.name == "timeout") && !isOpencodeEntry(m)
}

// isSwitchedByEnabled reports whether opencode expects an entry's "enabled". Its newer layout has "disabled".
func (d *document) isSwitchedByEnabled(entry member) bool {
	servers := d.root.members().last("mcp").members().last("servers")
	return d.dialect == dialectOpencode && !servers.holds(entry)
}

// opencodeCommand reads a "command" that is an array: the program, and then its arguments.
func (f *fields) opencodeCommand(m member) (command string, args []string) {
	words := f.items(m)
	if len(words) == 0 {
		return "", nil
	}
	return words[0], words[1:]
}

var opencodeReference = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\{(env|file):([^{}]|\{env:[^{}]+\})+\}`) })

// expandOpencode replaces {env:NAME} and {file:PATH}. A path may itself hold {env:NAME}.
func (v variables) expandOpencode(text string) (string, error) {
	var firstErr error
	expanded := opencodeReference().ReplaceAllStringFunc(text, func(reference string) string {
		kind, name, _ := strings.Cut(reference[1:len(reference)-1], ":")
		if kind == "env" {
			value, isSet := v.use(name)
			if !isSet && !v.unsetIsEmpty {
				firstErr = cmp.Or(firstErr, fmt.Errorf("the variable %s is not set", name))
			}
			return value
		}
		path, pathErr := v.expandOpencode(name)
		value, err := v.fileText(path)
		firstErr = cmp.Or(firstErr, pathErr, err)
		return value
	})
	return expanded, firstErr
}

// toolSwitch is one rule of opencode's "tools" or "permission". Its pattern is matched against SERVER_TOOL.
type toolSwitch struct {
	field, pattern string
	isOff          bool
}

// toolSwitches are the rules for one server. The last that fits a tool decides.
type toolSwitches struct {
	// prefix is what opencode puts before the names of the server's tools.
	prefix string
	rules  []toolSwitch
	// own are the rules that switch off tools of this server and of no other.
	own []toolSwitch
}

func (s toolSwitches) hides(tool string) bool {
	for _, rule := range slices.Backward(s.rules) {
		if s.fits(rule, tool) {
			return rule.isOff
		}
	}
	return false
}

func (s toolSwitches) fits(rule toolSwitch, tool string) bool {
	name := s.prefix + opencodeName(tool)
	if !rule.isOff {
		return glob.Match(rule.pattern, name)
	}
	// opencode's manual also switches a server off by its bare name.
	pattern := opencodeName(rule.pattern)
	return glob.MatchFold(pattern, name) || strings.EqualFold(pattern+"_", s.prefix)
}

// opencodeName replaces the characters that opencode does not allow in a tool's name. It keeps wildcards.
func opencodeName(name string) string { return withUnderscores(name, "-*?") }

// switchesFor returns the file's switches as they apply to one server.
func (r *fileRules) switchesFor(server string) toolSwitches {
	if len(r.switches) == 0 {
		return toolSwitches{}
	}
	s := toolSwitches{prefix: opencodeName(server) + "_", rules: r.switches}
	for _, rule := range r.switches {
		mayBeForOther := slices.ContainsFunc(r.doc.entries, func(other member) bool {
			return other.name != server && strings.HasPrefix(rule.pattern, opencodeName(other.name))
		})
		if rule.isOff && strings.HasPrefix(rule.pattern, s.prefix) && rule.pattern != s.prefix+"*" && !mayBeForOther {
			s.own = append(s.own, rule)
		}
	}
	return s
}

// readOpencodeSwitches reads the rules that opencode starts with: the file's, and then its default agent's.
func (r *fileRules) readOpencodeSwitches(top object) {
	r.readSwitchesIn("", top)
	agent := cmp.Or(top.last("default_agent").literal(), "build")
	for _, section := range []string{"agent", "agents", "mode"} {
		r.readSwitchesIn(section+"."+agent+".", top.last(section).members().last(agent).members())
	}
}

func (r *fileRules) readSwitchesIn(parent string, in object) {
	start := len(r.switches)
	// A pattern that is repeated keeps its first place, as a key of a JavaScript object does.
	set := func(rule toolSwitch) {
		if opencodeReference().MatchString(rule.pattern) {
			r.problem = fmt.Sprintf("%q has a variable in a name; write the name itself", rule.field)
		}
		if i := slices.IndexFunc(r.switches[start:], func(s toolSwitch) bool { return s.pattern == rule.pattern }); i >= 0 {
			r.switches[start+i] = rule
		} else {
			r.switches = append(r.switches, rule)
		}
	}
	for _, tools := range in.all("tools") {
		isSwitch := func(m member) bool { return m.kind() == 't' || m.kind() == 'f' }
		if tools.kind() != '{' || slices.ContainsFunc(tools.members(), func(m member) bool { return !isSwitch(m) }) {
			r.problem = fmt.Sprintf(`%q must be an object of switches, as in {"SERVER_TOOL": false}`, parent+tools.name)
		}
		for _, m := range tools.members() {
			set(toolSwitch{parent + tools.name, m.name, m.kind() != 't'})
		}
	}
	for _, permission := range in.all("permission") {
		rules := permission.members()
		if permission.kind() != '{' {
			rules = object{{name: "*", value: permission.value}}
		}
		for _, m := range rules {
			if action := r.action(parent+permission.name, m); action != "" {
				set(toolSwitch{parent + permission.name, m.name, action == "deny"})
			}
		}
	}
	// This finds slips, and also the "permissions" of opencode's newer layout.
	for _, m := range in {
		name := plainName(m.name)
		if name != "tools" && name != "permission" && !isComment(m.name) && (isSlipFor(name, "tools") || isSlipFor(name, "permission")) {
			r.problem = fmt.Sprintf(`the bridge cannot obey %q; write the rules in "permission" or "tools"`, parent+m.name)
		}
	}
}

// action returns what a permission says about an MCP tool, or "". opencode gives such a tool's input as "*".
func (r *fileRules) action(field string, m member) (action string) {
	choices := m.members()
	if m.kind() != '{' {
		choices = object{{name: "*", value: m.value}}
	}
	for _, choice := range choices {
		if !slices.Contains([]string{"allow", "ask", "deny"}, choice.literal()) {
			r.problem = fmt.Sprintf(`%q must give %q one of "allow", "ask" and "deny"`, field, m.name)
		}
		if glob.Match(choice.name, "*") {
			action = choice.literal()
		}
	}
	return action
}
