package config

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// The names of Claude Code's files: that of a project's servers, and that of the user's servers and choices.
const (
	claudeProjectFile = ".mcp.json"
	claudeUserFile    = ".claude.json"
)

// claudeFolders returns the folders whose settings apply when Claude Code runs in a folder: its git repository, and then itself.
func claudeFolders(folder string) []string {
	return slices.Compact([]string{repositoryOf(folder), folder})
}

// claudeProjects returns the members of Claude Code's "projects" that are for any of the folders, in their order.
func claudeProjects(projects member, folders []string) object {
	var found object
	for _, wanted := range folders {
		for _, project := range projects.members() {
			if filepath.IsAbs(project.name) && filepath.Clean(project.name) == wanted {
				found = append(found, project)
			}
		}
	}
	return found
}

// startFolder returns the folder that the bridge was started in, without symlinks, as Node.js would give it.
func startFolder() string {
	folder, _ := os.Getwd() // Without one, no project applies.
	return withoutSymlinks(folder)
}

func withoutSymlinks(folder string) string {
	if resolved, err := filepath.EvalSymlinks(folder); err == nil {
		return resolved
	}
	return folder
}

// repositoryOf returns the main work tree of the git repository that holds a folder, or else the folder.
func repositoryOf(folder string) string {
	for dir := folder; ; dir = filepath.Dir(dir) {
		marker := filepath.Join(dir, ".git")
		if _, err := os.Stat(marker); err == nil {
			link, _ := os.ReadFile(marker) // In a main work tree it is a folder.
			main, _, isLinked := strings.Cut(strings.TrimPrefix(string(link), "gitdir: "), "/.git/worktrees/")
			if !isLinked {
				return dir
			}
			if filepath.IsAbs(main) {
				return filepath.Clean(main)
			}
			return filepath.Join(dir, main)
		}
		if dir == filepath.Dir(dir) {
			return folder
		}
	}
}

// isInProject reports whether an entry is one that Claude Code keeps for a project.
func (d *document) isInProject(entry member) bool {
	return slices.ContainsFunc(d.projects, func(project member) bool { return project.holds(entry) })
}
