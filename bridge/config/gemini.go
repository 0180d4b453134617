package config

import (
	"cmp"
	"os"
	"path/filepath"
	"regexp"
	"sync"
)

var bareVariable = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\$[A-Za-z_]\w*`) })

// expandBare replaces each $NAME in a Gemini file. One that is not set stays, unless unsetIsEmpty.
func (v variables) expandBare(text string) string {
	if v.dialect != dialectGemini {
		return text
	}
	return bareVariable().ReplaceAllStringFunc(text, func(reference string) string {
		if _, isSet := v.lookup(reference[1:]); !isSet && !v.unsetIsEmpty {
			return reference
		}
		value, _ := v.use(reference[1:])
		return value
	})
}

// geminiEnablementFile returns the file in which "gemini mcp disable" records its servers.
func geminiEnablementFile() string {
	home, _ := os.UserHomeDir() // Without one, there is no such file.
	return filepath.Join(cmp.Or(os.Getenv("GEMINI_CLI_HOME"), home), ".gemini", "mcp-server-enablement.json")
}

// readGeminiDisabled returns the servers that this file has switched off.
func readGeminiDisabled() (nameList, error) {
	off := nameList{field: geminiEnablementFile()}
	root, err := readClientFile(off.field)
	for _, server := range root.members() {
		if server.members().last("enabled").kind() == 'f' {
			off.patterns = append(off.patterns, server.name)
		}
	}
	return off, err
}
