package config

import (
	"path/filepath"
	"time"
)

// dialect is a client's way to write an entry, where that conflicts with the way of the others.
type dialect int

const (
	dialectCommon dialect = iota
	dialectCodex
	dialectGemini
	dialectOpencode
)

// dialectOf tells whose JSON file this is.
func dialectOf(path string, top object) dialect {
	switch {
	case isOpencodeFile(path, top):
		return dialectOpencode
	case isInGeminiFolder(path), top.hasSchemaFrom("gemini-cli"):
		return dialectGemini
	}
	return dialectCommon
}

func isInGeminiFolder(path string) bool { return filepath.Base(filepath.Dir(path)) == ".gemini" }

// entryDialect returns the dialect of one entry. No client reads an API entry, so it means the same in every file.
func (d *document) entryDialect(entry member) dialect {
	fields := entry.members()
	for _, name := range []string{"openapi", "spec", "snapshot", "fromSnapshot", "coreUrl"} {
		if len(fields.all(name)) > 0 {
			return dialectCommon
		}
	}
	return d.dialect
}

// timeouts reads how long the server may take to start, and its client's bound on a call.
func (f *fields) timeouts() (start, call time.Duration) {
	switch f.dialect {
	case dialectCodex:
		start = f.milliseconds("startup_timeout_ms", f.seconds("timeout", defaultTimeout))
		return f.seconds("startup_timeout_sec", start), f.seconds("tool_timeout_sec", defaultCallTimeout)
	case dialectGemini, dialectOpencode:
		return f.milliseconds("timeout", defaultTimeout), f.milliseconds("timeout", defaultCallTimeout)
	default:
		return f.seconds("timeout", defaultTimeout), defaultCallTimeout
	}
}
