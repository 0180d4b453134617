package backoff

import (
	"math"
	"net/http"
	"strconv"
	"strings"
	"time"
)

// retryAfter returns the wait that a reply's Retry-After asks for.
func retryAfter(header http.Header) (wait time.Duration, found bool) {
	return parseWait(header.Get("Retry-After"), header)
}

// untilReset returns how long a reply's rate-limit headers say that the limit lasts. It passes over a
// limit that has requests left, since then another one was reached.
func untilReset(header http.Header) (wait time.Duration, found bool) {
	for _, prefix := range [...]string{"RateLimit-", "X-RateLimit-", "X-Rate-Limit-"} {
		for _, name := range [...]string{"Reset-After", "Reset"} {
			wait, found = parseWait(header.Get(prefix+name), header)
			if found && isUsedUp(header.Get(prefix+"Remaining")) {
				return wait, true
			}
		}
	}
	// Later drafts of the standard have one field: `remaining=0, reset=5`, or `"day";r=9;t=800, "burst";r=0;t=5`.
	wait, found = 0, false
	remaining := ""
	for parameter := range strings.FieldsFuncSeq(strings.Join(header.Values("RateLimit"), ","), func(r rune) bool { return r == ',' || r == ';' }) {
		name, value, _ := strings.Cut(strings.TrimSpace(parameter), "=")
		switch name {
		case "r", "remaining":
			remaining = value
		case "t", "reset":
			if reset, ok := parseWait(value, header); ok && isUsedUp(remaining) {
				wait, found = max(wait, reset), true
			}
		}
	}
	return wait, found
}

func isUsedUp(remaining string) bool {
	count, err := strconv.ParseFloat(remaining, 64)
	return err != nil || count < 1
}

// parseWait reads a number of seconds, a Unix time in seconds or milliseconds, or a date.
func parseWait(text string, header http.Header) (wait time.Duration, found bool) {
	const (
		leastUnixSeconds = 1e9 // the year 2001
		leastUnixMillis  = 1e12
		mostUnixMillis   = 1e15
	)
	var end time.Time
	number, err := strconv.ParseFloat(text, 64)
	switch {
	case err != nil:
		end, err = http.ParseTime(text)
		if err != nil {
			end, err = time.Parse(time.RFC3339, text)
		}
		if err != nil {
			return 0, false
		}
	case number < 0 || math.IsNaN(number):
		return 0, false
	case number < leastUnixSeconds:
		return time.Duration(number * float64(time.Second)), true
	case number < leastUnixMillis:
		end = time.UnixMilli(int64(number * 1000))
	default:
		end = time.UnixMilli(int64(min(number, mostUnixMillis)))
	}
	// The server's own clock is the one that the time is on.
	now, err := http.ParseTime(header.Get("Date"))
	if err != nil {
		now = time.Now()
	}
	return max(end.Sub(now), 0), true
}
