// Package userpath reads and writes paths as a user types them in a shell.
package userpath

import (
	"os"
	"path/filepath"
	"strings"
)

// ExpandHome replaces a leading "~/" with the home folder, for a path that no shell has read. Without
// a home folder the path stays as it is.
func ExpandHome(path string) string {
	rest, found := strings.CutPrefix(filepath.ToSlash(path), "~/")
	home, err := os.UserHomeDir()
	if !found || err != nil {
		return path
	}
	return filepath.Join(home, rest)
}

// Absolute returns a path as it must be written for a command that runs in another folder. Without a
// working folder the path stays as it is.
func Absolute(path string) string {
	if absolute, err := filepath.Abs(path); err == nil {
		return absolute
	}
	return path
}
