package config

import (
	"fmt"
	"slices"
	"strings"

	"github.com/duckfly-mcp/duckfly-mcp/catalog"
	"github.com/duckfly-mcp/duckfly-mcp/internal/glob"
)

// fileRules are the restrictions that stand outside the entries: the clients' lists of servers and
// tools, and any that the bridge cannot obey there.
type fileRules struct {
	doc *document
	// allowed and excluded hold server names. Gemini takes an empty list of allowed servers for no list.
	allowed, excluded []nameList
	// switchedOff hold server names that a client wrote, and so are never misspelt.
	switchedOff []nameList
	claude      claudeLists
	// switches are opencode's rules for tools.
	switches []toolSwitch
	// hiddenTools apply to every server.
	hiddenTools []nameList
	// problem, if set, stops every entry. As an error of the file, it would leave running servers unrestricted.
	problem string
}

// readFileRules fails if one of the client's other files cannot be read.
func readFileRules(doc *document) (*fileRules, error) {
	claude, err := readClaudeLists(claudeFilesFor(doc.path))
	if err != nil {
		return nil, err
	}
	r := &fileRules{doc: doc, claude: claude}
	switch doc.dialect {
	case dialectOpencode:
		r.readOpencodeSwitches(doc.root.members())
	case dialectGemini:
		disabled, err := readGeminiDisabled()
		if err != nil {
			return nil, err
		}
		r.switchedOff = append(r.switchedOff, disabled)
	default:
	}
	for _, project := range doc.projects {
		for _, m := range project.members().all("disabledMcpServers") {
			r.switchedOff = append(r.switchedOff, r.names("", m))
		}
	}
	for _, m := range doc.root.members() {
		switch name := plainName(m.name); {
		case name == "mcpservers" || name == "servers" || name == "contextservers":
		case doc.dialect == dialectOpencode && (name == "mcp" || name == "tools" || name == "permission"):
		case name == "mcp":
			r.readMCPSection(m)
		case name == "allowmcpservers" || name == "mcp.allowed":
			r.allowed = append(r.allowed, r.names("", m))
		case name == "excludemcpservers" || name == "mcp.excluded":
			r.excluded = append(r.excluded, r.names("", m))
		case name == "excludetools" || name == "tools.exclude":
			r.hiddenTools = append(r.hiddenTools, r.names("", m))
		case name == "tools":
			r.readToolsSection(m)
		case name == "allowedtools" && doc.dialect == dialectGemini: // There it names the tools that need no approval.
		default:
			r.checkTopLevel(m)
		}
	}
	for _, entry := range doc.entries {
		if entry.kind() != '{' {
			r.refuseIfRestriction("", entry)
		}
	}
	return r, nil
}

func (r *fileRules) readMCPSection(section member) {
	for _, m := range section.members() {
		switch plainName(m.name) {
		case "allowed":
			r.allowed = append(r.allowed, r.names(section.name+".", m))
		case "excluded":
			r.excluded = append(r.excluded, r.names(section.name+".", m))
		default:
			if likelyRestriction(m) != "" || isSlipFor(plainName(m.name), "allowed") {
				r.problem = fmt.Sprintf(`%q is not a field; servers go in "mcp.allowed" or "mcp.excluded", and other restrictions in an entry`, section.name+"."+m.name)
			}
		}
	}
}

func (r *fileRules) readToolsSection(section member) {
	for _, m := range section.members() {
		switch plainName(m.name) {
		case "exclude":
			r.hiddenTools = append(r.hiddenTools, r.names(section.name+".", m))
		case "allowed", "sandbox": // These are about approval, and about Gemini's own tools.
		default:
			r.refuseIfRestriction(section.name+".", m)
		}
	}
}

// checkTopLevel looks for a misplaced restriction. A client's settings file has much else, such as
// folders to exclude and a sandbox for its own tools, and that must not stop the servers.
func (r *fileRules) checkTopLevel(m member) {
	mentions := func(m member, words ...string) bool {
		return slices.ContainsFunc(words, func(word string) bool { return strings.Contains(plainName(m.name), word) })
	}
	if mentions(m, "sandbox", "path", "dir", "folder", "pattern", "command") {
		return
	}
	if m.kind() != '{' || mentions(m, "tool") {
		r.refuseIfRestriction("", m)
	}
	for _, inner := range m.members() {
		isForServers := plainName(m.name) == "defaults" || isSlipFor(plainName(m.name), "mcp") && inner.kind() == '['
		if !isComment(m.name) && (isForServers || mentions(inner, "tool", "readonly")) {
			r.refuseIfRestriction(m.name+".", inner)
		}
	}
}

func (r *fileRules) refuseIfRestriction(parent string, m member) {
	field := likelyRestriction(m)
	if field != "" {
		r.problem = fmt.Sprintf("%q has no effect outside an entry; give each entry that it is for %q", parent+m.name, field)
	}
}

// names reads a list of plain strings.
func (r *fileRules) names(parent string, m member) nameList {
	list := nameList{field: parent + m.name, anyCase: true, mayNameOthers: true}
	for _, item := range m.elements() {
		switch item.kind() {
		case '"':
			if r.doc.dialect == dialectGemini && strings.Contains(item.literal(), "$") {
				r.problem = fmt.Sprintf("%q has a variable in a name; write the name itself", list.field)
			}
			list.patterns = append(list.patterns, strings.TrimSpace(item.literal()))
		case 'n':
		default:
			r.problem = fmt.Sprintf("%q must be an array of names", list.field)
		}
	}
	return list
}

// skip says why the rules keep a server from running, or returns nil.
func (r *fileRules) skip(entry member) *Skip {
	if why := r.claude.whyOff(entry); why != "" {
		return &Skip{ReasonDisabled, why}
	}
	server := entry.name
	names := func(pattern string) bool { return glob.MatchFold(pattern, server) }
	for _, list := range slices.Concat(r.excluded, r.switchedOff) {
		if slices.ContainsFunc(list.patterns, names) {
			return &Skip{ReasonDisabled, fmt.Sprintf("%q names it", list.field)}
		}
	}
	for _, list := range r.allowed {
		if len(list.patterns) > 0 && !slices.ContainsFunc(list.patterns, names) {
			return &Skip{ReasonDisabled, fmt.Sprintf("%q does not name it", list.field)}
		}
	}
	for _, problem := range []string{r.problem, r.misspeltExclusion(server), r.replacedRestriction(server)} {
		if problem != "" {
			return &Skip{ReasonInvalidConfig, problem}
		}
	}
	return nil
}

// misspeltExclusion finds an excluded name that is no server's, but is near this one's. Any other
// may be that of a server in another of Gemini's files.
func (r *fileRules) misspeltExclusion(server string) string {
	for _, list := range r.excluded {
		for _, pattern := range list.patterns {
			isKnown := slices.ContainsFunc(r.doc.entries, func(entry member) bool { return glob.MatchFold(pattern, entry.name) })
			isNear := len(catalog.Nearest(pattern, []string{server})) > 0
			if !isKnown && (isNear || strings.Contains(pattern, ",")) {
				return fmt.Sprintf("%q has %q, which is no server's name; did you mean %q?", list.field, pattern, server)
			}
		}
	}
	return ""
}

// replacedRestriction finds a restriction on tools in an earlier entry of the same name, which would be lost.
func (r *fileRules) replacedRestriction(server string) string {
	for _, entry := range r.doc.replaced {
		for _, m := range entry.members() {
			if entry.name == server && restrictsTools(likelyRestriction(m)) {
				return fmt.Sprintf("two entries have this name, and the earlier has %q; keep one", m.name)
			}
		}
	}
	return ""
}
