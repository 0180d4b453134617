package kept

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/duckfly-mcp/duckfly-mcp/catalog"
)

func owner(caller catalog.Caller) catalog.Owner { return caller.Owner() }

func allow(int) error { return nil }

func has(s *Store, id string) bool {
	_, err := s.Get(catalog.Owner{}, id, allow)
	return err == nil
}

func checkEmpty(t *testing.T, s *Store) {
	t.Helper()
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.byID) > 0 || s.reads.bytes+s.writes.bytes != 0 || s.memoryBytes != 0 || s.sweeper != nil {
		t.Errorf("left: %d items, %d bytes, %d of them in memory", len(s.byID), s.reads.bytes+s.writes.bytes, s.memoryBytes)
	}
	if s.reads.spool.current != nil || s.writes.spool.current != nil {
		t.Error("a file is still open")
	}
}

func TestAnItemBelongsToOneCaller(t *testing.T) {
	s := New(1 << 20)
	defer s.Clear()
	ada := catalog.Caller{ID: "ada", Session: "1"}
	id, _ := s.Put(owner(ada), Item{Data: []byte("1")})
	for _, other := range []catalog.Caller{{}, {ID: "bob", Session: "1"}, {ID: "ada", Session: "2"}, {ID: "ada", Session: "1", Keys: [32]byte{1}}} {
		if _, err := s.Get(owner(other), id, allow); !errors.Is(err, ErrNotKept) {
			t.Errorf("%+v opened it", other)
		}
	}
	if item, err := s.Get(owner(ada), id, allow); err != nil || string(item.Data) != "1" {
		t.Errorf("its owner got %q, %v", item.Data, err)
	}
}

func TestReadsMakeRoomAndWritesNever(t *testing.T) {
	const size = 1000
	s := New(3 * (size + overhead))
	defer s.Clear()
	put := func(fromWrite bool) string {
		id, _ := s.Put(catalog.Owner{}, Item{Data: make([]byte, size), FromWrite: fromWrite})
		return id
	}
	expect := func(want bool, ids ...string) {
		t.Helper()
		for i, id := range ids {
			if has(s, id) != want {
				t.Errorf("item %d: kept is %t", i, !want)
			}
		}
	}
	write, oldRead, newRead, newestRead := put(true), put(false), put(false), put(false)
	expect(true, write, newRead, newestRead)
	expect(false, oldRead)
	second, third := put(true), put(true)
	expect(false, newRead, newestRead, put(true), put(false))
	expect(true, write, second, third)
}

func TestItemsExpireAndFreeTheirRoom(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := New(1 << 20)
		first, _ := s.Put(catalog.Owner{}, Item{Data: []byte("1"), FromWrite: true})
		time.Sleep(Lifetime - time.Second)
		second, _ := s.Put(catalog.Owner{}, Item{Data: []byte("2")})
		if !has(s, first) {
			t.Error("the first expired early")
		}
		time.Sleep(2 * time.Second)
		if has(s, first) || !has(s, second) {
			t.Errorf("first kept: %t, second kept: %t", has(s, first), has(s, second))
		}
		time.Sleep(Lifetime + time.Minute)
		checkEmpty(t, s)
	})
}

// useTemporaryFolder sets the variables of every system.
func useTemporaryFolder(t *testing.T, path string) {
	t.Setenv("TMPDIR", path)
	t.Setenv("TMP", path)
}

func TestALargeItemIsNeitherInMemoryNorReadableOnDisk(t *testing.T) {
	folder := t.TempDir()
	useTemporaryFolder(t, folder)
	s := New(2 * memoryLimit)
	data := bytes.Repeat([]byte("a private word "), memoryLimit/10)
	id, _ := s.Put(catalog.Owner{}, Item{Data: data, MediaType: "text/plain"})
	if s.memoryBytes != 0 {
		t.Fatalf("%d bytes are in memory", s.memoryBytes)
	}
	file := s.reads.spool.current.file
	written, err := io.ReadAll(io.NewSectionReader(file, 0, math.MaxInt64))
	if err != nil || len(written) < len(data) || bytes.Contains(written, []byte("private")) {
		t.Errorf("the file has %.50q, %v", written, err)
	}
	if item, err := s.Get(catalog.Owner{}, id, allow); !bytes.Equal(item.Data, data) || item.MediaType != "text/plain" {
		t.Errorf("got %.50q, %v", item.Data, err)
	}
	refuse := func(bytes int) error { return fmt.Errorf("no room for %d", bytes) }
	if _, err := s.Get(catalog.Owner{}, id, refuse); fmt.Sprint(err) != fmt.Sprint("no room for ", len(data)) {
		t.Errorf("a refusal of memory gave %v", err)
	}

	if _, err := file.WriteAt([]byte{^written[chunkBytes*2]}, chunkBytes*2); err != nil {
		t.Fatal(err)
	}
	if _, err := s.Get(catalog.Owner{}, id, allow); err == nil || errors.Is(err, ErrNotKept) {
		t.Errorf("a damaged file gave %v", err)
	}
	s.Clear()
	if left, _ := os.ReadDir(folder); len(left) > 0 {
		t.Errorf("%v is left", left)
	}
}

func TestWithNoTemporaryFolderALargeItemStaysInMemory(t *testing.T) {
	useTemporaryFolder(t, filepath.Join(t.TempDir(), "missing"))
	s := New(2 * memoryLimit)
	data := bytes.Repeat([]byte("x"), memoryLimit+1)
	id, _ := s.Put(catalog.Owner{}, Item{Data: data, FromWrite: true})
	if item, err := s.Get(catalog.Owner{}, id, allow); !bytes.Equal(item.Data, data) {
		t.Errorf("got %.50q, %v", item.Data, err)
	}
	s.Clear()
	checkEmpty(t, s)
}

func TestCallersAtOnceGetTheirOwnDataAndOldFilesAreClosed(t *testing.T) {
	s := New(8 << 20)
	s.memoryLimit = 0
	s.Put(catalog.Owner{}, Item{Data: []byte("1")})
	first := s.reads.spool.current.file
	var callers sync.WaitGroup
	for caller := range 4 {
		callers.Go(func() {
			for i := range 10 {
				data := bytes.Repeat([]byte{byte(caller), byte(i)}, segmentBytes/40)
				id, _ := s.Put(catalog.Owner{}, Item{Data: data})
				item, err := s.Get(catalog.Owner{}, id, allow)
				if !errors.Is(err, ErrNotKept) && !bytes.Equal(item.Data, data) {
					t.Errorf("got %.10q, %v", item.Data, err)
				}
			}
		})
	}
	callers.Wait()
	if _, err := first.Stat(); err == nil {
		t.Error("the first file is open, though all its items were dropped")
	}
	s.Clear()
	checkEmpty(t, s)
}

// FuzzStore compares a store with a plain list. Each pair of bytes keeps an item, after some time has passed.
func FuzzStore(f *testing.F) {
	f.Add([]byte{0, 0, 10, 1, 128, 3, 129, 2, 255, 1, 255, 0, 200, 200, 255, 1, 255, 1, 255, 3, 5, 0, 64, 254})
	f.Fuzz(func(t *testing.T, steps []byte) {
		synctest.Test(t, func(t *testing.T) {
			const limit, mostSteps = 6 * chunkBytes, 12
			s := New(limit)
			s.memoryLimit = chunkBytes
			var model []modelItem
			for i := 0; i+1 < len(steps) && i < 2*mostSteps; i += 2 {
				time.Sleep(time.Duration(steps[i+1]>>2) * 20 * time.Second)
				next := modelItem{Item: Item{FromWrite: steps[i+1]&1 != 0}, expires: time.Now().Add(Lifetime)}
				next.Data = make([]byte, int(steps[i])*chunkBytes/128+int(steps[i+1]>>1&1))
				_, _ = rand.NewChaCha8([32]byte{byte(i)}).Read(next.Data)
				var isKept bool
				next.id, isKept = s.Put(catalog.Owner{}, next.Item)
				model = append(model, next)
				checkAgainst(t, s, model, isKept)
			}
			time.Sleep(Lifetime + time.Minute)
			checkEmpty(t, s)
		})
	})
}

type modelItem struct {
	Item
	id      string // empty if it was refused
	expires time.Time
}

// checkAgainst checks the store just after the model's last item was put.
func checkAgainst(t *testing.T, s *Store, model []modelItem, isKept bool) {
	t.Helper()
	writeBytes, last := 0, model[len(model)-1]
	isLive := func(m modelItem) bool { return m.id != "" && time.Now().Before(m.expires) }
	for _, m := range model {
		if isLive(m) && m.FromWrite {
			writeBytes += len(m.Data) + overhead
		}
	}
	if !isKept && writeBytes+len(last.Data)+overhead <= s.limit {
		t.Error("an item was refused though there is room")
	}
	for i, m := range slices.Backward(model) {
		item, err := s.Get(catalog.Owner{}, m.id, allow)
		mustStay := isLive(m) && (m.FromWrite || i == len(model)-1)
		if err == nil && (!isLive(m) || !bytes.Equal(item.Data, m.Data)) || err != nil && (mustStay || !errors.Is(err, ErrNotKept)) {
			t.Errorf("item %d of %d: got %d bytes of %d, %v", i, len(model), len(item.Data), len(m.Data), err)
		}
	}
	held := s.Bytes()
	s.mu.Lock()
	defer s.mu.Unlock()
	if held > s.limit || s.memoryBytes > s.memoryLimit {
		t.Errorf("it holds %d bytes, %d of them in memory", held, s.memoryBytes)
	}
}
