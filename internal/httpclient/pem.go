package httpclient

import (
	"bytes"
	"encoding/pem"
	"fmt"
	"regexp"
	"strings"
	"sync"

	"github.com/duckfly-mcp/duckfly-mcp/internal/atomicfile"
	"github.com/duckfly-mcp/duckfly-mcp/internal/textfile"
)

// pemMarker matches the first or last line of a block, with the space after it.
var pemMarker = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(-----(?:BEGIN|END) [A-Z0-9 ]+-----)\s*`) })

// ReadPEM returns the blocks of a PEM file in the form that package pem reads, even if they were indented
// or joined on one line. Its errors start with setting, which is the name of what gave the path.
func ReadPEM(setting, path string) ([]byte, error) {
	const maxBytes = 4 << 20
	// Such a value must not be quoted, since it may be a key.
	if strings.Contains(path, "-----BEGIN") {
		return nil, fmt.Errorf("%s takes the path of a PEM file, not its content", setting)
	}
	data, err := atomicfile.ReadAtMost(path, maxBytes)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", setting, err)
	}
	// Text that was copied from JSON has \n for each line break.
	data = bytes.ReplaceAll(textfile.Decode(data), []byte(`\n`), []byte("\n"))
	data = pemMarker().ReplaceAll(data, []byte("\n$1\n"))
	switch begun := bytes.Count(data, []byte("-----BEGIN ")); {
	case begun == 0:
		return nil, fmt.Errorf("%s: %s is not in PEM format; convert a .der or .cer file with `openssl x509 -inform der`, and a .p12 or .pfx file with `openssl pkcs12 -nodes`", setting, path)
	case countBlocks(data) < begun: // Package pem would pass over the damaged one.
		return nil, fmt.Errorf("%s: a block in %s is cut off or damaged; copy it again, from its BEGIN line to its END line", setting, path)
	}
	return data, nil
}

func countBlocks(data []byte) (count int) {
	for block, rest := pem.Decode(data); block != nil; block, rest = pem.Decode(rest) {
		count++
	}
	return count
}
