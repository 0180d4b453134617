package config

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"time"

	"github.com/gofrs/flock"

	"github.com/duckfly-mcp/duckfly-mcp/internal/atomicfile"
	"github.com/duckfly-mcp/duckfly-mcp/internal/textfile"
)

// errUnknownServer is what SetDisabled wraps when the file has no such entry.
var errUnknownServer = errors.New("no such server")

// ErrNotEditable is what SetDisabled returns for a toggle that is allowed, in a format that it cannot edit exactly.
var ErrNotEditable = errors.New("the bridge does not edit TOML files")

const (
	lockTimeout = 30 * time.Second
	// A toggle that meets another program's save starts again after savePause, up to maxTries times.
	savePause = 10 * time.Millisecond
	maxTries  = 100
)

// SetDisabled sets or removes the "disabled" member of one entry, or sets opencode's "enabled". Enabling also
// turns Zed's "enabled" to true, and nothing else changes. It is atomic, and safe between goroutines and processes.
// It keeps what an editor saves meanwhile. It fails for a read-only file, and does not enable a server that the file's own lists exclude.
func SetDisabled(path, name string, disabled bool) error {
	path, err := filepath.Abs(path)
	if err != nil {
		return err
	}
	target, err := filepath.EvalSymlinks(path)
	if err != nil {
		return err
	}
	lock := lockFor(target)
	ctx, cancel := context.WithTimeout(context.Background(), lockTimeout)
	defer cancel()
	if _, err := lock.TryLockContext(ctx, 2*time.Millisecond); err != nil {
		return fmt.Errorf("lock %s against other bridges: %w", lock.Path(), err)
	}
	defer lock.Close()

	for tries := 1; ; tries++ {
		err := toggleFile(path, target, name, disabled)
		if !errors.Is(err, atomicfile.ErrChanged) || tries == maxTries {
			return err
		}
		time.Sleep(savePause)
	}
}

// toggleFile makes one attempt. target is path without its symlinks.
func toggleFile(path, target, name string, disabled bool) error {
	saved, err := readFile(target)
	if err != nil {
		return err
	}
	edited, err := toggled(path, saved, name, disabled)
	if errors.Is(err, ErrNotEditable) {
		// Making the file read-only is how its owner forbids toggles.
		return cmp.Or(atomicfile.CheckWritable(target), err)
	}
	if err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	if bytes.Equal(edited, saved) {
		return nil
	}
	return atomicfile.WriteIfUnchanged(target, saved, edited)
}

// lockFor locks the file's folder: every write replaces the file itself, and a
// lock file would litter the user's project. Windows can lock only files.
func lockFor(target string) *flock.Flock {
	if runtime.GOOS == "windows" {
		return flock.New(target + ".lock")
	}
	return flock.New(filepath.Dir(target), flock.SetFlag(os.O_RDONLY))
}

// toggled returns the file's new content. It parses the text again after each edit,
// so that what it returns is known to parse and to mean what was asked.
func toggled(path string, saved []byte, name string, disabled bool) ([]byte, error) {
	const maxEdits = 8 // One is usual. More are for a repeated "disabled".
	text := textfile.Decode(saved)
	for range maxEdits {
		doc, err := parseDocument(path, text)
		if err != nil {
			return nil, err
		}
		entry, err := doc.entry(name)
		if err != nil {
			return nil, err
		}
		rules, err := readFileRules(doc)
		if err != nil {
			return nil, err
		}
		if skip := rules.skip(entry); !disabled && skip != nil && skip.Reason == ReasonDisabled {
			return nil, fmt.Errorf("server %q stays off, because %s", name, skip.Detail)
		}
		if doc.dialect == dialectCodex {
			return nil, ErrNotEditable
		}
		edited := newEditor(doc).nextEdit(entry, disabled, doc.isSwitchedByEnabled(entry))
		if edited == nil {
			return textfile.EncodeLike(saved, text)
		}
		text = edited
	}
	return nil, fmt.Errorf(`server %q repeats "disabled"; keep one`, name)
}

// nextEdit returns the text one step nearer to the wanted state, or nil if it is there.
func (e editor) nextEdit(entry member, disabled, byEnabled bool) []byte {
	members := entry.members()
	if disabled {
		name, value := "disabled", "true"
		if byEnabled {
			name, value = "enabled", "false"
		}
		flag, ok := members.find(name)
		switch {
		case !ok:
			return e.withFirst(entry, fmt.Sprintf("%q: %s", name, value))
		case flag.kind() == '"' || flag.literal() != value:
			return e.withValue(flag, value)
		}
		return nil
	}
	for _, flag := range members.all("disabled") {
		if flag.kind() != 'f' {
			return e.without(flag)
		}
	}
	for _, flag := range members.all("enabled") {
		if flag.kind() != 't' {
			return e.withValue(flag, "true")
		}
	}
	return nil
}
