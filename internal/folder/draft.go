package folder

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
)

// draftPrefix starts the name that a file has until it is whole.
const draftPrefix = ".duckfly-partial-"

// shortFolder matches a folder by the second name that Windows' file systems give it, such as GIT~1 for .git.
var shortFolder = regexp.MustCompile(`(^|/)[^/]{1,6}~\d+(\.[^/]{0,3})?[. ]*/`)

// Draft is a new file that gets its name only once it is whole. It is for one goroutine. Call Close in the end.
type Draft struct {
	folder     *Folder
	ownsFolder bool
	name       string
	temporary  string
	file       *os.File
	size       int64
	// newFolders were made for the file, the deepest first.
	newFolders []string
	isKept     bool
}

// Create starts a file under a name that is free. It refuses a hidden file or folder, since programs
// take their settings from those, and some run what they find there.
func (f *Folder) Create(path string) (*Draft, error) {
	name, err := f.localName(path)
	if err != nil {
		return nil, err
	}
	if strings.Contains("/"+filepath.ToSlash(name), "/.") {
		return nil, fmt.Errorf("%.200q would be hidden; choose a name with no part that starts with a dot", name)
	}
	if shortFolder.MatchString(filepath.ToSlash(name)) {
		return nil, fmt.Errorf("%.200q may be a short name of a hidden folder; choose a folder with no ~ in its name", name)
	}
	return f.create(name)
}

// CreateAt starts a file anywhere, for a path that the user gave. Its folder must exist.
func CreateAt(path string) (*Draft, error) {
	parent, base := filepath.Split(path)
	if base == "" {
		return nil, fmt.Errorf("%q is not the name of a file", path)
	}
	f, err := Open(filepath.Clean(parent))
	if err != nil {
		return nil, err
	}
	d, err := f.create(base)
	if err != nil {
		f.Close()
		return nil, err
	}
	d.ownsFolder = true
	return d, nil
}

func (f *Folder) create(name string) (*Draft, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	d := &Draft{folder: f, name: name, temporary: filepath.Join(filepath.Dir(name), draftPrefix+rand.Text()[:10])}
	err := d.makeFolders()
	if err == nil {
		err = d.checkFree()
	}
	if err == nil {
		d.file, err = f.root.OpenFile(d.temporary, os.O_RDWR|os.O_CREATE|os.O_EXCL, 0o666)
	}
	if err != nil {
		d.removeFolders()
		return nil, fmt.Errorf("cannot save %.200q in %s: %w", name, f.path, cause(err))
	}
	f.drafts[name] = true
	return d, nil
}

func (d *Draft) makeFolders() error {
	root, parent := d.folder.root, filepath.Dir(d.name)
	for missing := parent; missing != "."; missing = filepath.Dir(missing) {
		_, err := root.Lstat(missing)
		if err == nil {
			break
		}
		if !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		d.newFolders = append(d.newFolders, missing)
	}
	if d.newFolders == nil {
		return nil
	}
	return root.MkdirAll(parent, 0o777)
}

func (d *Draft) removeFolders() {
	for _, name := range d.newFolders {
		_ = d.folder.root.Remove(name) // fails, as it should, for one that has other files by now
	}
}

func (d *Draft) checkFree() error {
	_, err := d.folder.root.Lstat(d.name)
	switch {
	case err == nil || d.folder.drafts[d.name]:
		return errors.New("that name is taken, and no file is overwritten; choose another")
	case errors.Is(err, fs.ErrNotExist):
		return nil
	}
	return err
}

// Path returns the absolute path that the file is to have. Keep may change it.
func (d *Draft) Path() string { return filepath.Join(d.folder.path, d.name) }

// Size returns the bytes written so far.
func (d *Draft) Size() int64 { return d.size }

// Write adds all of p, or nothing.
func (d *Draft) Write(p []byte) (int, error) {
	if _, err := d.file.WriteAt(p, d.size); err != nil {
		return 0, cause(err)
	}
	d.size += int64(len(p))
	return len(p), nil
}

// Content reads what has been written.
func (d *Draft) Content() *io.SectionReader { return io.NewSectionReader(d.file, 0, d.size) }

// Reset starts the file over.
func (d *Draft) Reset() { d.size = 0 }

// Keep gives the file its name. If another program has taken that meanwhile, it takes one like
// "report-2.pdf". After a failure, Content still works.
func (d *Draft) Keep() error {
	// Reset or a failed Write may have left bytes past the end.
	if err := errors.Join(cause(d.file.Truncate(d.size)), cause(d.file.Sync())); err != nil {
		return err
	}
	name, err := d.claimName()
	if err != nil {
		return cause(err)
	}
	f := d.folder
	if err := f.root.Rename(d.temporary, name); err != nil {
		_ = f.root.Remove(name) // it is our own empty file
		return cause(err)
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	delete(f.drafts, d.name)
	d.name, d.isKept = name, true
	return nil
}

// claimName creates an empty file for the rename to replace. A rename alone would overwrite any file,
// and not every file system has hard links.
func (d *Draft) claimName() (string, error) {
	const mostTries = 100
	name, extension := d.name, filepath.Ext(d.name)
	for number := 2; ; number++ {
		empty, err := d.folder.root.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
		if err == nil {
			return name, empty.Close()
		}
		if !errors.Is(err, fs.ErrExist) || number > mostTries {
			return "", err
		}
		name = fmt.Sprintf("%s-%d%s", strings.TrimSuffix(d.name, extension), number, extension)
	}
}

// Close removes every trace of a file that was not kept.
func (d *Draft) Close() {
	f := d.folder
	d.file.Close() // Keep has synced what matters
	if !d.isKept {
		f.mu.Lock()
		_ = f.root.Remove(d.temporary) // if this fails, the name still says that the file is partial
		d.removeFolders()
		delete(f.drafts, d.name)
		f.mu.Unlock()
	}
	if d.ownsFolder {
		f.Close()
	}
}
