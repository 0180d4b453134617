//go:build real && linux && amd64

package platforms_test

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/duckfly-mcp/duckfly-mcp/tools/testkit"
)

// imageConfig is the part of an image that says how to run it.
type imageConfig struct {
	User            string
	Env, Entrypoint []string
}

func TestImage(t *testing.T) {
	buildah := newBuildah(t)
	root := t.TempDir()
	config := buildImage(t, buildah, root)

	t.Run("as its own user", func(t *testing.T) {
		container := buildah("from", "--pull-never", "duckfly-mcp")
		run := func(args ...string) string {
			return buildah(slices.Concat([]string{"run", container}, config.Entrypoint, args)...)
		}
		if got := run("version"); !strings.HasSuffix(got, " 1.2.3") || config.User != "65532:65532" {
			t.Errorf("the version is %q, and the user %q", got, config.User)
		}
		for _, path := range []string{"/tmp/duck.json", "/state/duck.json"} {
			run("call", "--demo", "getDuck", `{"id":1}`, "--output", path)
		}
		if notices := read(t, filepath.Join(root, "NOTICES.txt")); !strings.Contains(notices, "==== github.com/dop251/goja ====") {
			t.Errorf("NOTICES.txt has %d bytes, and no licence of goja", len(notices))
		}
	})

	p := containerPlatform(t, root, config)
	runCases(t, p)
	t.Run("process 1 reaps orphans", func(t *testing.T) { reapsOrphans(t, p) })
	t.Run("process 1 passes on the exit code", func(t *testing.T) {
		if code := testkit.Start(t, p.duckfly(t, "--no-such-flag")).Wait(); code != 2 {
			t.Errorf("wrong usage exited with %d", code)
		}
	})
}

// newBuildah returns what runs buildah, with a store of the test's own and no container runtime.
func newBuildah(t *testing.T) func(args ...string) string {
	store := t.TempDir()
	buildah := func(args ...string) string {
		t.Helper()
		global := []string{"--storage-driver", "vfs", "--root", filepath.Join(store, "root"), "--runroot", filepath.Join(store, "run")}
		cmd := exec.Command("buildah", append(global, args...)...)
		cmd.Env = append(cmd.Environ(), "BUILDAH_ISOLATION=chroot")
		return output(t, cmd)
	}
	// Without root, only buildah can remove the files that belong to the image's user.
	t.Cleanup(func() {
		buildah("rm", "--all")
		buildah("rmi", "--all")
	})
	return buildah
}

// buildImage builds the Dockerfile as "duckfly-mcp", and unpacks it in root. No registry is needed: an
// almost empty image stands in for Go's, and this machine's Go, caches and /usr are mounted in it.
func buildImage(t *testing.T, buildah func(...string) string, root string) imageConfig {
	const baseImage = "docker.io/library/golang:1.26"
	base := t.TempDir()
	for _, name := range []string{"bin", "lib", "lib64"} {
		must(t, os.Symlink("usr/"+name, filepath.Join(base, name)))
	}
	must(t, os.Mkdir(filepath.Join(base, "tmp"), 0o755))
	container := buildah("from", "scratch")
	buildah("copy", container, base, "/")
	buildah("copy", container, "/etc/ssl/certs/ca-certificates.crt", "/etc/ssl/certs/")

	goTool := func(args ...string) string {
		cmd := exec.Command("go", args...)
		cmd.Dir = testkit.Root()
		return output(t, cmd)
	}
	goTool("mod", "download")
	buildah("config", "--env", "PATH=/GOROOT/bin:/usr/bin", "--env", "GOPROXY=off", container)
	build := []string{"build", "--pull-never", "--build-arg", "VERSION=1.2.3", "--volume", "/usr:/usr:ro"}
	for _, variable := range []string{"GOROOT", "GOMODCACHE", "GOCACHE"} {
		buildah("config", "--env", variable+"=/"+variable, container)
		build = append(build, "--volume", goTool("env", variable)+":/"+variable)
	}
	buildah("commit", container, baseImage)
	buildah(append(build, "--tag", "duckfly-mcp", "--output", root, testkit.Root())...)

	var image struct{ OCIv1 struct{ Config imageConfig } }
	must(t, json.Unmarshal([]byte(buildah("inspect", "--type", "image", "duckfly-mcp")), &image))
	return image.OCIv1.Config
}

// containerPlatform runs the unpacked image as a container runtime would: as process 1, with nothing
// but its own files, /proc, /dev and one volume. It shares this machine's network.
func containerPlatform(t *testing.T, root string, config imageConfig) *platform {
	const script = `root=$1; shift; mount -t proc proc "$root/proc" && mount --rbind /dev "$root/dev" && exec "$@"`
	for _, name := range []string{"proc", "dev", "volume"} {
		must(t, os.MkdirAll(filepath.Join(root, name), 0o755))
	}
	user, group, _ := strings.Cut(config.User, ":")
	p := &platform{
		shared: filepath.Join(root, "volume"),
		binary: config.Entrypoint[0],
		path:   func(path string) string { return strings.TrimPrefix(path, root) },
		command: func(program string, args ...string) *exec.Cmd {
			enter := []string{"-c", script, "sh", root, "unshare", "--map-user", user, "--map-group", group, "--root", root, program}
			cmd := exec.Command("sh", append(enter, args...)...)
			cmd.Env = config.Env
			cmd.SysProcAttr = &syscall.SysProcAttr{
				Cloneflags:  syscall.CLONE_NEWUSER | syscall.CLONE_NEWNS | syscall.CLONE_NEWPID,
				UidMappings: []syscall.SysProcIDMap{{HostID: os.Getuid(), Size: 1}},
				GidMappings: []syscall.SysProcIDMap{{HostID: os.Getgid(), Size: 1}},
			}
			return cmd
		},
	}
	p.child = p.build(t, "linux", "amd64", "./e2e/platforms/child")
	p.wrapper = p.child
	return p
}

// When a child crashes, process 1 inherits the grandchild, which stays as a zombie until it is reaped.
func reapsOrphans(t *testing.T, p *platform) {
	bridge, f := startFamily(t, p)
	bridge.Call("bridge__execute", `{"server":"family","tool":"crash"}`)
	f.awaitEnd()
	testkit.Eventually(t, "process 1 has no zombie", func() bool {
		states := output(t, exec.Command("ps", "-o", "stat=", "--ppid", fmt.Sprint(bridge.Cmd.Process.Pid)))
		return len(strings.Fields(states)) == 1 && !strings.Contains(states, "Z")
	})
	if code := bridge.Stop(); code != 0 {
		t.Errorf("after SIGTERM the exit code is %d", code)
	}
}
