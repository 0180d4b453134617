package rotating

import (
	"context"
	"encoding/base64"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"
)

const roleVariable = "ROTATING_TEST_ROLE"

// TestMain lets the test binary stand for a credential command.
func TestMain(m *testing.M) {
	switch os.Getenv(roleVariable) {
	case "":
		os.Exit(m.Run())
	case "count":
		runs, _ := os.ReadFile("runs")
		_ = os.WriteFile("runs", append(runs, '.'), 0o600)
		input, _ := io.ReadAll(os.Stdin)
		fmt.Printf("\uFEFFtoken-%d%s\r\n", len(runs)+1, input)
	case "hang":
		time.Sleep(time.Hour)
	case "flood":
		for {
			fmt.Print(strings.Repeat("canary", 1000))
		}
	case "fail":
		fmt.Print("canary-stdout")
		fmt.Fprintln(os.Stderr, os.Args[1:], os.Getenv("VAULT_TOKEN"), "canary-stdout", "Bearer canary", "c4n4ry9Zx81Qw7Lk2", "please log in")
		os.Exit(3)
	}
}

func command(t *testing.T, role string, args ...string) *Command {
	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	return &Command{Args: append([]string{self}, args...), Dir: t.TempDir(), Env: []string{roleVariable + "=" + role, "VAULT_TOKEN=canary-env"}}
}

func TestConcurrentCallsShareARun(t *testing.T) {
	c := command(t, "count")
	var refused *Value
	for _, want := range []string{"token-1", "token-2"} {
		values := make([]*Value, 20)
		var calls sync.WaitGroup
		for i := range values {
			calls.Go(func() {
				var err error
				values[i], err = c.Get(t.Context(), refused)
				if err != nil || values[i].Text != want {
					t.Errorf("got %q, %v; want %s", values[i], err, want)
				}
			})
		}
		calls.Wait()
		refused = values[0]
	}
	c.renewAt = time.Now()
	if value, err := c.Get(t.Context(), nil); err != nil || value.Text != "token-3" {
		t.Errorf("a token that is due gave way to %q, %v", value, err)
	}
}

func TestARefusalIsNotAnsweredByARunThatBeganBeforeIt(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := command(t, "count")
		refused := &Value{"old"}
		earlier := &run{done: make(chan struct{})}
		c.value, c.running = refused, earlier
		// The fake clock moves only once Get waits for the earlier run.
		time.AfterFunc(time.Second, func() {
			c.mu.Lock()
			defer c.mu.Unlock()
			earlier.value = refused
			c.value, c.running = earlier.value, nil
			close(earlier.done)
		})
		if value, err := c.Get(t.Context(), refused); err != nil || value.Text != "token-1" {
			t.Errorf("got %q, %v", value, err)
		}
	})
}

func TestARefusalIsNotAnsweredByARunThatEndedBeforeIt(t *testing.T) {
	c := command(t, "count")
	c.value = &Value{"old"}
	if value, err := c.Get(t.Context(), &Value{"old"}); err != nil || value.Text != "token-1" {
		t.Errorf("got %q, %v", value, err)
	}
}

func TestCommandsThatGiveNothing(t *testing.T) {
	hanging := command(t, "hang")
	hanging.Timeout = time.Millisecond
	for want, c := range map[string]*Command{
		"did not finish in 1ms":    hanging,
		"printed more than 64 KiB": command(t, "flood"),
		"printed nothing":          command(t, "silent"),
		"please log in":            command(t, "fail", "--password", "canary-argument"),
		"absent was not found":     {Args: []string{"absent"}},
		"the command was not":      {Args: []string{"c4n4ry9Zx81Qw7Lk2"}},
	} {
		_, err := c.Get(t.Context(), nil)
		if text := fmt.Sprint(err); !strings.Contains(text, want) || strings.Contains(text, "canary") || strings.Contains(text, "c4n4ry") {
			t.Errorf("got %s, want %s", text, want)
		}
	}
}

func TestACancelledCallDoesNotFailTheNext(t *testing.T) {
	c := command(t, "count")
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := c.Get(ctx, nil); err == nil {
		t.Error("a cancelled call ran the command")
	}
	if value, err := c.Get(t.Context(), nil); err != nil || value.Text != "token-1" {
		t.Errorf("got %q, %v", value, err)
	}
}

func TestExpiry(t *testing.T) {
	jwt := func(claims string) string {
		return "eyJhbGciOiJub25lIn0." + base64.RawURLEncoding.EncodeToString([]byte(claims)) + ".c2ln"
	}
	soon := time.Now().Add(time.Hour).Truncate(time.Second)
	expiring := func(at time.Time) string { return jwt(fmt.Sprintf(`{"sub":"a","exp":%d}`, at.Unix())) }
	for text, want := range map[string]time.Time{
		expiring(soon):             soon,
		"Bearer " + expiring(soon): soon,
		`{"A":"` + expiring(soon.Add(time.Hour)) + `","B":"` + expiring(soon) + `"}`: soon,
		expiring(time.Unix(1, 0)): {},
		jwt(`{"exp":"tomorrow"}`): {},
		jwt(`{}`):                 {},
		"hvs.opaque":              {},
	} {
		if got := Expiry(text); !got.Equal(want) {
			t.Errorf("%s expires at %v, want %v", text, got, want)
		}
	}
	if got := RenewAt(time.Now(), soon); !got.Equal(soon.Add(-30 * time.Second)) {
		t.Errorf("it is renewed at %v", got)
	}
}

func TestFile(t *testing.T) {
	f := &File{Path: filepath.Join(t.TempDir(), "token")}
	if _, err := f.Get(t.Context(), nil); !strings.Contains(fmt.Sprint(err), "create the file") {
		t.Errorf("a missing file gave %v", err)
	}
	for _, step := range []struct{ saved, want string }{
		{" \n", "is empty"},
		{"one", "one"},
		{"two", "two"},
		{"", "two"}, // in the middle of a rewrite
		{"\uFEFFthree\r\n", "three"},
		{"\xff\xfea\x00b\x00\r\x00\n\x00", "ab"},
		{strings.Repeat("x", maxBytes+1), "larger than 64 KiB"},
	} {
		if err := os.WriteFile(f.Path, []byte(step.saved), 0o600); err != nil {
			t.Fatal(err)
		}
		value, err := f.Get(t.Context(), nil)
		if err != nil && !strings.Contains(err.Error(), step.want) || err == nil && value.Text != step.want {
			t.Errorf("%.20q gave %q, %v; want %s", step.saved, value, err, step.want)
		}
	}
}
