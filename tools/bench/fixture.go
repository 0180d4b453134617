package main

import (
	"bytes"
	"context"
	"fmt"
	"net"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/kballard/go-shellquote"
	"github.com/prometheus/procfs"
)

// fixture is the mock API, the token issuer and the files that the contenders of one scenario use.
type fixture struct {
	scenario
	reply        []byte
	token        string
	sign         func(claims string) string
	peerGet      string
	placeholders []string // pairs of a placeholder and its value

	folder  string
	api     net.Listener
	apiDone chan struct{}
	issuer  *httptest.Server
}

func newFixture(flags *settings, s scenario) (fx *fixture, err error) {
	binary := flags.binary
	fx = &fixture{scenario: s, peerGet: flags.peerGet, reply: payload(s.replyBytes), apiDone: make(chan struct{})}
	if s.makeReply != nil {
		fx.reply = s.makeReply()
	}
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	fx.folder, err = os.MkdirTemp("", "duckfly-bench")
	if err != nil {
		return nil, err
	}
	fx.issuer, fx.sign, err = startIssuer()
	if err != nil {
		return nil, err
	}
	fx.token = fx.sign(`"sub":"bench"`)
	fx.api, err = net.Listen("tcp", "127.0.0.1:"+strconv.Itoa(flags.apiPort))
	if err != nil {
		return nil, err
	}
	go func() {
		defer close(fx.apiDone)
		serveAPI(fx.api, fx.reply)
	}()

	upstream, size := "http://"+fx.api.Addr().String(), strconv.Itoa(s.replyBytes)
	spec, config := filepath.Join(fx.folder, "api.json"), filepath.Join(fx.folder, "servers.json")
	child := fmt.Sprintf(`{"command":%q,"args":["as","child",%q]}`, self, size)
	document, servers := apiDocument(upstream), `"child":`+child
	if s.scale > 0 {
		document = largeDocument(upstream, s.scale)
		for i := 1; i < s.scale/operationsPerChild; i++ {
			servers += fmt.Sprintf(`,"child%d":%s`, i, child)
		}
	}
	for path, content := range map[string]string{spec: document, config: `{"mcpServers":{` + servers + "}}"} {
		if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
			return nil, err
		}
	}
	if s.document != "" {
		spec = s.document
	}
	if s.servers != "" {
		config = s.servers
	}
	snapshot := filepath.Join(fx.folder, "snapshot.json")
	if s.scale > 0 {
		if output, err := exec.Command(binary, "--spec", spec, "--snapshot", snapshot).CombinedOutput(); err != nil {
			return nil, fmt.Errorf("%w: %s", err, output)
		}
	}
	quote := shellquote.Join
	fx.placeholders = []string{
		"{binary}", quote(binary), "{self}", quote(self), "{spec}", quote(spec), "{config}", quote(config),
		"{child}", quote(self, "as", "child", size), "{upstream}", upstream, "{issuer}", fx.issuer.URL, "{snapshot}", quote(snapshot),
	}
	return fx, nil
}

// stateVariable keeps what a contender saves out of the user's own folder.
func (fx *fixture) stateVariable() string { return "XDG_STATE_HOME=" + fx.folder }

func (fx *fixture) close() {
	fx.api.Close()
	<-fx.apiDone
	fx.issuer.Close()
	os.RemoveAll(fx.folder)
}

// process is a contender that was started.
type process struct {
	cmd     *exec.Cmd
	address string
	stdio   *pipeConn // nil over HTTP
	log     bytes.Buffer
	started time.Time
	// countsWorkers adds the live children to usage.
	countsWorkers bool
	cancel        context.CancelFunc
}

func (fx *fixture) start(ctx context.Context, c contender) (*process, error) {
	free, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	free.Close()
	p := &process{address: free.Addr().String(), countsWorkers: fx.code != ""}
	_, port, _ := strings.Cut(p.address, ":")
	ctx, p.cancel = context.WithTimeout(ctx, 5*time.Minute) // a contender that hangs fails its round
	p.cmd = exec.CommandContext(ctx, "sh", "-c", "exec "+strings.NewReplacer(append(fx.placeholders, "{port}", port)...).Replace(c.command))
	p.cmd.Env = append(p.cmd.Environ(), fx.stateVariable())
	p.cmd.Cancel = func() error { return p.cmd.Process.Signal(syscall.SIGTERM) }
	p.cmd.Stderr, p.cmd.WaitDelay = &p.log, 2*time.Second
	if fx.scale > 0 {
		p.cmd.Stdout = &p.log
	} else if fx.clients == 0 {
		p.stdio, err = newPipeConn(p.cmd)
		if err != nil {
			return nil, err
		}
	}
	p.started = time.Now()
	return p, p.cmd.Start()
}

// stop returns the end of what the process logged.
func (p *process) stop() string {
	p.cancel()
	if p.stdio != nil {
		p.stdio.close()
	}
	_ = p.cmd.Wait() // Its exit status after SIGTERM does not matter.
	return string(p.log.Bytes()[max(0, p.log.Len()-500):])
}

// usage returns the CPU time so far and the peak memory, of the process without its children unless countsWorkers is set.
func (p *process) usage() (cpu time.Duration, peakBytes uint64, err error) {
	proc, err := procfs.NewProc(p.cmd.Process.Pid)
	if err != nil {
		return 0, 0, err
	}
	stat, err := proc.Stat()
	if err != nil {
		return 0, 0, err
	}
	status, err := proc.NewStatus()
	seconds, peakBytes := stat.CPUTime(), status.VmHWM
	if p.countsWorkers {
		all, _ := procfs.AllProcs() // a process that ends meanwhile is only left out
		for _, other := range all {
			if stat, err := other.Stat(); err == nil && stat.PPID == proc.PID {
				status, _ := other.NewStatus()
				seconds, peakBytes = seconds+stat.CPUTime(), peakBytes+status.VmHWM
			}
		}
	}
	return time.Duration(seconds * float64(time.Second)), peakBytes, err
}
