package atomicfile

import (
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"testing"
)

func saveEditedFile(t *testing.T, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "file")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func expectEdit(t *testing.T, path string, err, wantErr error, want string) {
	t.Helper()
	if got, _ := os.ReadFile(path); string(got) != want || !errors.Is(err, wantErr) {
		t.Errorf("got %q and %v, want %q and %v", got, err, want, wantErr)
	}
}

func TestAnEditReplacesOnlyWhatWasRead(t *testing.T) {
	path := saveEditedFile(t, "saved")
	expectEdit(t, path, WriteIfUnchanged(path, []byte("read"), []byte("edited")), ErrChanged, "saved")
	expectEdit(t, path, WriteIfUnchanged(path, []byte("saved"), []byte("edited")), nil, "edited")
	if files, _ := os.ReadDir(filepath.Dir(path)); len(files) != 1 {
		t.Errorf("the folder has %v", files)
	}
}

func TestASaveAfterTheLastComparisonIsPutBack(t *testing.T) {
	if runtime.GOOS != "linux" && runtime.GOOS != "darwin" {
		t.Skip("this system cannot swap two files")
	}
	path := saveEditedFile(t, "saved")
	err := write(path, []byte("edited"), 0o600, true, func(temp *os.File, target string) error {
		return swapIn(temp, target, []byte("read"), []byte("edited"))
	})
	expectEdit(t, path, err, ErrChanged, "saved")
}

func TestAFileThatAnEditorHasOpenedIsNotReplaced(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("only Linux tells of an open file")
	}
	path := saveEditedFile(t, "read")
	editor, err := os.OpenFile(path, os.O_RDWR, 0)
	if err != nil {
		t.Fatal(err)
	}
	defer editor.Close()
	expectEdit(t, path, WriteIfUnchanged(path, []byte("read"), []byte("edited")), ErrChanged, "read")
}
