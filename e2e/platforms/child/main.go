//go:build real

// Command child is what the bridge starts in the tests of platforms. It is hard to end: it ignores
// SIGTERM and the end of its input, and so does the grandchild that it starts.
//
// Each of the two connects to the address in REPORT_TO and sends its arguments. The test sees
// a process end when its connection does. Without that variable, the command only prints its arguments.
package main

import (
	"encoding/json"
	"io"
	"log"
	"net"
	"os"
	"os/exec"
	"os/signal"
	"syscall"

	"github.com/duckfly-mcp/duckfly-mcp/tools/testserver"
)

func main() {
	address := os.Getenv("REPORT_TO")
	if address == "" {
		must(json.NewEncoder(os.Stdout).Encode(os.Args[1:]))
		return
	}
	signal.Ignore(syscall.SIGTERM)
	test, err := net.Dial("tcp", address)
	must(err)
	must(json.NewEncoder(test).Encode(os.Args[1:]))
	if len(os.Args) > 1 {
		self, err := os.Executable()
		must(err)
		must(exec.Command(self).Start())
		go testserver.RunChild()
	}
	_, _ = io.Copy(io.Discard, test) // Whatever the bridge leaves ends with the test.
}

func must(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
