package folder_test

import (
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/duckfly-mcp/duckfly-mcp/internal/folder"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// open returns a folder that has a.txt, beside a file outside.txt.
func open(t *testing.T) *folder.Folder {
	t.Helper()
	path := filepath.Join(t.TempDir(), "files")
	must(t, os.Mkdir(path, 0o700))
	must(t, os.WriteFile(filepath.Join(path, "a.txt"), []byte("first"), 0o600))
	must(t, os.WriteFile(filepath.Join(path, "..", "outside.txt"), []byte("private"), 0o600))
	f, err := folder.Open(path)
	must(t, err)
	t.Cleanup(f.Close)
	return f
}

// expectTree compares all that is in the folder and beside it, each file with its text.
func expectTree(t *testing.T, f *folder.Folder, want string) {
	t.Helper()
	var got []string
	tree := os.DirFS(filepath.Dir(f.Path()))
	must(t, fs.WalkDir(tree, ".", func(name string, entry fs.DirEntry, err error) error {
		if entry.Type().IsRegular() {
			text, _ := fs.ReadFile(tree, name)
			name += "=" + string(text)
		}
		got = append(got, strings.TrimPrefix(name, "files/"))
		return err
	}))
	if text := strings.Join(got[2:], " "); text != want+" outside.txt=private" {
		t.Errorf("the folder has %s, want %s", text, want)
	}
}

func draft(t *testing.T, f *folder.Folder, name, text string) *folder.Draft {
	t.Helper()
	d, err := f.Create(name)
	must(t, err)
	_, err = io.WriteString(d, text)
	must(t, err)
	return d
}

func TestBadNamesAreRefused(t *testing.T) {
	f := open(t)
	outside := filepath.Join(f.Path(), "..", "outside.txt")
	for _, name := range []string{"", ".", "..", "../outside.txt", "x/../../outside.txt", outside, f.Path(), "new/", "a\x00", "a\nb", "a.txt/b", "new/" + strings.Repeat("x", 300)} {
		if _, err := f.Find(name); err == nil {
			t.Errorf("found %q", name)
		}
		if _, err := f.Create(name); err == nil {
			t.Errorf("created %q", name)
		}
	}
	for _, name := range []string{"a.txt", "./a.txt", ".mcp.json", "x/.git/config", "GIT~1/config", "x/vscode~2/tasks.json"} {
		if _, err := f.Create(name); err == nil {
			t.Errorf("created %q", name)
		}
	}
	expectTree(t, f, "a.txt=first")
}

func TestAFileGetsItsNameOnceItIsWhole(t *testing.T) {
	f := open(t)
	d := draft(t, f, "x/y/b.txt", "a longer first try")
	if _, err := f.Create("x/y/b.txt"); err == nil {
		t.Error("two drafts have one name")
	}
	if _, err := f.Find("x/y/b.txt"); err == nil {
		t.Error("the draft has its name already")
	}
	d.Close()
	expectTree(t, f, "a.txt=first")

	d = draft(t, f, "x/b.txt", "a longer first try")
	d.Reset()
	_, _ = io.WriteString(d, "second")
	must(t, d.Keep())
	d.Close()
	expectTree(t, f, "a.txt=first x x/b.txt=second")
	_, err := f.Find(d.Path())
	must(t, err)
}

func TestANameThatIsTakenMeanwhile(t *testing.T) {
	f := open(t)
	d := draft(t, f, "b.txt", "ours")
	must(t, os.WriteFile(d.Path(), []byte("theirs"), 0o600))
	must(t, d.Keep())
	d.Close()
	expectTree(t, f, "a.txt=first b-2.txt=ours b.txt=theirs")
	if filepath.Base(d.Path()) != "b-2.txt" {
		t.Error(d.Path())
	}
}

func TestAFileThatChangesNeverArrivesWhole(t *testing.T) {
	for _, text := range []string{"1st", "first and more"} {
		f := open(t)
		file, err := f.Find("a.txt")
		must(t, err)
		content, err := file.Open()
		must(t, err)
		must(t, os.WriteFile(filepath.Join(f.Path(), "a.txt"), []byte(text), 0o600))
		data, err := io.ReadAll(content)
		content.Close()
		if err == nil || int64(len(data)) >= file.Size() {
			t.Errorf("read %q, %v", data, err)
		}
	}
}
