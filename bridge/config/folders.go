package config

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// folders are the places that a config's relative paths start at. Both are absolute.
type folders struct {
	// config holds the file. The paths of an API entry start here, since no client reads those.
	config string
	// workspace is ${workspaceFolder}. A process starts here, and so do its "command", "cwd" and "envFile".
	workspace string
}

// foldersOf finds the folders that a client would use for the config at path.
func foldersOf(path string) (folders, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return folders{}, err
	}
	dir := filepath.Dir(path)
	project, inSettingsFolder := projectOf(dir)
	if isForAllProjects(path) || inSettingsFolder && isHome(project) {
		project, err = os.Getwd()
	}
	return folders{config: dir, workspace: project}, err
}

// projectOf returns the folder above dir if that is a client's settings folder, and dir otherwise.
func projectOf(dir string) (project string, inSettingsFolder bool) {
	for _, settings := range []string{
		".vscode", ".cursor", ".zed", ".gemini", ".claude", ".codex", ".opencode", ".copilot", ".roo", ".amazonq", ".aws/amazonq", ".kiro/settings",
		".codeium/windsurf",
	} {
		if above, ok := strings.CutSuffix(filepath.ToSlash(dir), "/"+settings); ok {
			return filepath.Clean(filepath.FromSlash(above + "/")), true
		}
	}
	return dir, false
}

// isForAllProjects reports whether path is a client's file for the user, outside a settings folder.
// Such a file belongs to no project, so its workspace is wherever the bridge was started.
func isForAllProjects(path string) bool {
	dir, name := filepath.Dir(path), filepath.Base(path)
	parent := filepath.Base(filepath.Dir(dir))
	switch {
	case name == claudeUserFile:
		return isHome(dir) || dir == filepath.Clean(os.Getenv("CLAUDE_CONFIG_DIR"))
	case isTOML(path):
		return dir == filepath.Clean(os.Getenv("CODEX_HOME"))
	case filepath.Base(dir) == "opencode":
		return parent == ".config" || filepath.Dir(dir) == filepath.Clean(os.Getenv("XDG_CONFIG_HOME"))
	case filepath.Base(dir) == "User":
		return slices.Contains([]string{"Code", "Code - Insiders", "VSCodium", "Cursor"}, parent)
	case parent == "profiles":
		return filepath.Base(filepath.Dir(filepath.Dir(dir))) == "User"
	}
	return name == "settings.json" && strings.EqualFold(filepath.Base(dir), "zed")
}

// absolutePath returns a path that starts at base, or at the home folder if it starts with "~/".
func absolutePath(base, path string) (string, error) {
	if path == "~" || strings.HasPrefix(filepath.ToSlash(path), "~/") {
		home, err := os.UserHomeDir()
		if err != nil {
			return "", errors.New("a path starts with ~, but the home folder is not known")
		}
		return filepath.Join(home, path[1:]), nil
	}
	if filepath.IsAbs(path) {
		return path, nil
	}
	return filepath.Join(base, path), nil
}

func isHome(dir string) bool {
	home, err := os.UserHomeDir()
	if err != nil {
		return false
	}
	homeInfo, homeErr := os.Stat(home)
	dirInfo, dirErr := os.Stat(dir)
	return homeErr == nil && dirErr == nil && os.SameFile(homeInfo, dirInfo)
}
