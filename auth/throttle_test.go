package auth

import (
	"bytes"
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

// guess returns the status that a password gets from a remote address, and how long it took on the test's clock.
func guess(g *Guard, remote, password string) string {
	r := httptest.NewRequest(http.MethodPost, "/mcp", nil)
	r.RemoteAddr = remote
	r.SetBasicAuth("ann", password)
	w := httptest.NewRecorder()
	start := time.Now()
	if _, err := g.Identify(r); err != nil {
		g.Refuse(w, err)
	}
	return fmt.Sprint(w.Code, " after ", time.Since(start))
}

func TestWrongPasswordsAreLoggedCountedAndSlowed(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var log bytes.Buffer
		counted := 0
		g, err := New(Options{
			Mode: Basic, User: "ann", Pass: "right",
			Logger: slog.New(slog.NewTextHandler(&log, nil)), OnFailure: func() { counted++ },
		})
		must(t, err)
		start := time.Now()
		for i := range 2000 {
			guess(g, fmt.Sprintf("[2001:db8::%x]:1", i), "canary")
		}
		if took := time.Since(start); took < 25*time.Minute || counted != 2000 {
			t.Errorf("2,000 guesses took %v, and %d were counted", took, counted)
		}
		text := log.String()
		if lines := strings.Count(text, "\n"); lines < 10 || lines > 250 || !strings.Contains(text, "2001:db8::") || strings.Contains(text, "canary") {
			t.Errorf("the log has %d lines:\n%.500s", lines, text)
		}
	})
}

func TestTheRightPasswordIsNeverLockedOut(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g, err := New(Options{Mode: Basic, User: "ann", Pass: "right"})
		must(t, err)
		expect := func(why, remote, password, want string) {
			t.Helper()
			if got := guess(g, remote, password); got != want {
				t.Errorf("%s: got %s, want %s", why, got, want)
			}
		}
		for range freeGuesses {
			expect("a few mistakes", "192.0.2.1:1", "wrong", "401 after 0s")
		}
		expect("one too many", "192.0.2.1:1", "wrong", "429 after 1s")
		expect("another address", "192.0.2.2:1", "right", "200 after 0s")
		expect("the same address", "192.0.2.1:2", "right", "200 after 1s")
		expect("a proven connection", "192.0.2.1:2", "right", "200 after 0s")
		expect("a guess on it", "192.0.2.1:2", "wrong", "401 after 0s")
		expect("the next guess on it", "192.0.2.1:2", "wrong", "429 after 1s")
		advance(2 * time.Minute)
		expect("later", "192.0.2.1:1", "wrong", "401 after 0s")
	})
}

func TestTrackedAddressesAreBounded(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		throttle := newThrottle()
		for i := range maxSources + freeGuesses {
			throttle.recordWrong(fmt.Sprintf("10.0.%d.%d:1", i/256, i%256))
		}
		if len(throttle.sources) != maxSources+1 || !throttle.mustWait("192.0.2.1:1") {
			t.Errorf("%d addresses are tracked, or a further one is not slowed", len(throttle.sources))
		}
	})
}
