package config

import (
	"context"
	"path/filepath"
	"time"

	"github.com/duckfly-mcp/duckfly-mcp/internal/atomicfile"
	"github.com/duckfly-mcp/duckfly-mcp/internal/filewatch"
)

// Watch calls changed once soon after it starts, so that no edit since an earlier
// Load is missed, and then whenever the file, or one in which its client disables
// servers, may have changed. It blocks until ctx ends, and calls changed on its own goroutine.
//
// It first removes any copy of the file, secrets included, that a bridge killed during a toggle left.
func Watch(ctx context.Context, path string, changed func()) {
	atomicfile.RemoveLeftovers(path)
	var watcher filewatch.Watcher
	watcher.Follow(append(clientFilesOf(path), path), time.Time{})
	watcher.Run(ctx, changed)
}

// clientFilesOf returns the files in which the client of a config disables servers.
func clientFilesOf(path string) []string {
	path, _ = filepath.Abs(path) // Load reports that there is no working folder.
	if isInGeminiFolder(path) {
		return []string{geminiEnablementFile()}
	}
	claude := claudeFilesFor(path)
	if claude.userFile == "" {
		return claude.settings
	}
	return append(claude.settings, claude.userFile)
}
