// Package rotating gets credentials that change over time: a command's output, or a file's content.
package rotating

import (
	"context"
	"encoding/base64"
	"regexp"
	"sync"
	"time"

	"github.com/go-json-experiment/json"
)

// maxBytes bounds a credential. Few servers take a header of half this size.
const maxBytes = 64 << 10

// Value is what one run or read gave, without the space around it. It does not change.
type Value struct{ Text string }

// Source is a [Command] or a [File]. It is safe for concurrent use.
type Source interface {
	// Get returns the current value, and the same pointer for as long as that is kept. refused,
	// unless it is nil, is a value that the server has just turned down.
	Get(ctx context.Context, refused *Value) (*Value, error)
}

// Pool lets several users of one command share its runs. The zero value is ready, and a nil Pool shares nothing.
type Pool struct{ commands sync.Map }

// Share returns the first command that was given under a key.
func (p *Pool) Share(key string, command *Command) *Command {
	if p == nil {
		return command
	}
	first, _ := p.commands.LoadOrStore(key, command)
	return first.(*Command)
}

var jwtPattern = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`ey[\w-]+\.([\w-]+)\.`) })

// Expiry returns when the first of the JWTs in text expires, or zero if none says. One that has
// already expired is passed over, since then the clocks disagree or no newer one is to be had.
func Expiry(text string) (first time.Time) {
	const never = 1 << 37 // seconds; far from overflow
	for _, match := range jwtPattern().FindAllStringSubmatch(text, -1) {
		var claims struct {
			Exp float64 `json:"exp"`
		}
		payload, err := base64.RawURLEncoding.DecodeString(match[1])
		if err != nil || json.Unmarshal(payload, &claims) != nil {
			continue
		}
		end := time.UnixMilli(int64(min(claims.Exp, never) * 1000))
		if time.Now().Before(end) && (first.IsZero() || end.Before(first)) {
			first = end
		}
	}
	return first
}

// RenewAt returns when to replace a credential: 30 seconds before it expires, or halfway through a
// shorter life. It is zero if expiry is.
func RenewAt(obtained, expiry time.Time) time.Time {
	const margin = 30 * time.Second
	if expiry.IsZero() {
		return expiry
	}
	return expiry.Add(-min(margin, expiry.Sub(obtained)/2))
}
