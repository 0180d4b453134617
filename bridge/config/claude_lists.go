package config

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/duckfly-mcp/duckfly-mcp/internal/distinct"
	"github.com/duckfly-mcp/duckfly-mcp/internal/glob"
)

// This file reads the lists by which Claude Code keeps a server from running.

// claudeFiles are the files that may hold such lists for one config.
type claudeFiles struct {
	// settings starts with the administrator's file.
	settings []string
	// userFile is empty unless the config is a project's. Its lists are kept for each of folders.
	userFile string
	folders  []string
}

// claudeFilesFor returns no files for a config that is not Claude Code's. path is absolute.
func claudeFilesFor(path string) (files claudeFiles) {
	home, _ := os.UserHomeDir() // Without one, there are no such files.
	chosen, start := os.Getenv("CLAUDE_CONFIG_DIR"), startFolder()
	switch filepath.Base(path) {
	case claudeUserFile:
		files.folders = claudeFolders(start)
	case claudeProjectFile:
		project := withoutSymlinks(filepath.Dir(path))
		files.folders = claudeFolders(project)
		if strings.HasPrefix(start, project+string(filepath.Separator)) {
			files.folders = append(files.folders, claudeFolders(start)...)
		}
		files.userFile = filepath.Join(cmp.Or(chosen, home), claudeUserFile)
	default:
		return files
	}
	files.settings = []string{claudeManagedSettings(), filepath.Join(cmp.Or(chosen, filepath.Join(home, ".claude")), "settings.json")}
	for _, folder := range files.folders {
		files.settings = append(files.settings, filepath.Join(folder, ".claude", "settings.json"), filepath.Join(folder, ".claude", "settings.local.json"))
	}
	files.settings = distinct.Values(files.settings)
	return files
}

func claudeManagedSettings() string {
	switch runtime.GOOS {
	case "darwin":
		return "/Library/Application Support/ClaudeCode/managed-settings.json"
	case "windows":
		return `C:\Program Files\ClaudeCode\managed-settings.json`
	}
	return "/etc/claude-code/managed-settings.json"
}

// claudeLists are Claude Code's lists for one config. The name of each says in which file it stands.
type claudeLists struct {
	// disabled hold names. denied and allowed hold objects that describe a server.
	disabled, denied, allowed object
}

func readClaudeLists(files claudeFiles) (lists claudeLists, err error) {
	find := func(in member, name, path string) object {
		found := in.members().all(name)
		for i := range found {
			found[i].name = fmt.Sprintf("%q in %s", found[i].name, path)
		}
		return found
	}
	onlyManagedMayAllow := false
	for i, path := range files.settings {
		root, err := readClientFile(path)
		if err != nil {
			return lists, err
		}
		if files.userFile != "" {
			lists.disabled = append(lists.disabled, find(root, "disabledMcpjsonServers", path)...)
		}
		lists.denied = append(lists.denied, find(root, "deniedMcpServers", path)...)
		if !onlyManagedMayAllow {
			lists.allowed = append(lists.allowed, find(root, "allowedMcpServers", path)...)
		}
		if i == 0 {
			onlyManagedMayAllow = root.members().last("allowManagedMcpServersOnly").kind() == 't'
		}
	}
	if files.userFile == "" {
		return lists, nil
	}
	root, err := readClientFile(files.userFile)
	for _, project := range claudeProjects(root.members().last("projects"), files.folders) {
		lists.disabled = slices.Concat(lists.disabled, find(project, "disabledMcpjsonServers", files.userFile), find(project, "disabledMcpServers", files.userFile))
	}
	return lists, err
}

// whyOff says which list keeps an entry from running, or returns "".
func (l claudeLists) whyOff(entry member) string {
	for _, list := range l.disabled {
		if slices.ContainsFunc(list.elements(), func(item member) bool { return claudeName(item.literal()) == claudeName(entry.name) }) {
			return list.name + " names it"
		}
	}
	if len(l.denied)+len(l.allowed) == 0 {
		return ""
	}
	server := newClaudeServer(entry)
	for _, list := range l.denied {
		if slices.ContainsFunc(list.elements(), func(item member) bool { return server.hasName(item) || server.hasLaunch(item) }) {
			return list.name + " names it"
		}
	}
	if len(l.allowed) > 0 && !server.isAllowedBy(l.allowed) {
		return l.allowed[0].name + " does not name it"
	}
	return ""
}

// claudeName replaces the characters that Claude Code ignores when it compares the names of servers.
func claudeName(name string) string { return withUnderscores(name, "-") }

// claudeServer is what the items of "deniedMcpServers" and "allowedMcpServers" are compared with.
type claudeServer struct {
	name   string
	fields *fields // expands the variables on both sides
	url    string
	words  []string // the command and its arguments
}

func newClaudeServer(entry member) claudeServer {
	f := newFields(entry, folders{}, dialectCommon, nil)
	server := claudeServer{name: entry.name, fields: f, url: f.text("url")}
	for _, m := range slices.Concat(f.all("command"), f.all("args")) {
		server.words = append(server.words, f.items(m)...)
	}
	return server
}

func (s claudeServer) hasName(item member) bool {
	return item.members().last("serverName").literal() == s.name
}

// launchIn returns the member of an item that describes this kind of server by its command or URL.
func (s claudeServer) launchIn(item member) member {
	if s.url != "" {
		return item.members().last("serverUrl")
	}
	return item.members().last("serverCommand")
}

func (s claudeServer) hasLaunch(item member) bool {
	launch := s.launchIn(item)
	switch {
	case isAbsent(launch):
		return false
	case s.url == "":
		return slices.Equal(s.fields.items(launch), s.words)
	}
	return matchesClaudeURL(s.fields.scalar(launch), s.url)
}

// matchesClaudeURL compares the origins without regard to case, and then the paths. A pattern with no path fits any.
func matchesClaudeURL(pattern, address string) bool {
	split := func(url string) (origin, path string, hasPath bool) {
		scheme, rest, _ := strings.Cut(url, "://")
		host, path, hasPath := strings.Cut(rest, "/")
		return scheme + "://" + host, path, hasPath
	}
	wantedOrigin, wantedPath, hasPath := split(pattern)
	origin, path, _ := split(address)
	return pattern == "*" || glob.MatchFold(wantedOrigin, origin) && (!hasPath || glob.Match(wantedPath, path))
}

// isAllowedBy goes by the name only if no item describes this kind of server by its command or URL.
func (s claudeServer) isAllowedBy(lists object) bool {
	var items []member
	for _, list := range lists {
		items = append(items, list.elements()...)
	}
	if slices.ContainsFunc(items, func(item member) bool { return !isAbsent(s.launchIn(item)) }) {
		return slices.ContainsFunc(items, s.hasLaunch)
	}
	return slices.ContainsFunc(items, s.hasName)
}
