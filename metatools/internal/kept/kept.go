// Package kept holds the replies that a caller did not get whole, so that it can open them later.
package kept

import (
	"bytes"
	"crypto/rand"
	"errors"
	"os"
	"strings"
	"sync"
	"time"

	"github.com/duckfly-mcp/duckfly-mcp/catalog"
)

const (
	// Lifetime is how long a reply is kept.
	Lifetime = 15 * time.Minute
	// memoryLimit is how much data is held in memory. The rest goes to temporary files, so that a burst of
	// large replies does not leave the process large for 15 minutes.
	memoryLimit = 4 << 20
	// overhead is about what an item costs besides its data.
	overhead = 256
	// idLength gives 60 random bits. An id is also bound to its owner.
	idLength = 12
)

// ErrNotKept reports an id that is unknown, has expired, was dropped or belongs to another caller.
var ErrNotKept = errors.New("no such result is kept")

// Item is a kept reply.
type Item struct {
	// Data is checked JSON, or the bytes of a file.
	Data []byte
	// MediaType is empty unless the item is a file.
	MediaType string
	// FromWrite marks a reply that cannot be asked for again. It is never dropped before it expires.
	FromWrite bool
}

// Store holds items within one bound on their bytes. It is safe for concurrent use.
type Store struct {
	limit, memoryLimit int

	mu            sync.Mutex
	byID          map[string]*record
	reads, writes queue
	memoryBytes   int
	sweeper       *time.Timer // nil while the store is empty
}

// queue holds records in the order in which they are dropped. Each queue has its own files, or one
// write's reply would hold on to a file full of dropped reads.
type queue struct {
	records []*record
	bytes   int
	spool   spool
}

type record struct {
	// Item lacks its Data if that is in a file.
	Item
	inFile  *extent
	size    int
	id      string
	owner   catalog.Owner
	expires time.Time
}

// New returns a store that holds at most limit bytes.
func New(limit int) *Store {
	return &Store{limit: limit, memoryLimit: memoryLimit, byID: map[string]*record{}}
}

// Put keeps a copy of an item and returns its id. It drops the oldest replies of reads to make room, and
// returns false if that would not be enough.
func (s *Store) Put(owner catalog.Owner, item Item) (id string, ok bool) {
	q := &s.reads
	if item.FromWrite {
		q = &s.writes
	}
	r := &record{Item: item, size: len(item.Data) + overhead, id: strings.ToLower(rand.Text()[:idLength]), owner: owner}
	r.Data = nil
	if !s.reserveMemory(len(item.Data)) {
		r.inFile = q.spool.write(item.Data)
		if r.inFile == nil { // with no temporary folder or a full disk, memory is better than loss
			s.addMemory(len(item.Data))
		}
	}
	if r.inFile == nil {
		r.Data = bytes.Clone(item.Data)
	}
	if !s.insert(q, r) {
		return "", false
	}
	return r.id, true
}

func (s *Store) reserveMemory(size int) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.memoryBytes+size > s.memoryLimit {
		return false
	}
	s.memoryBytes += size
	return true
}

func (s *Store) addMemory(size int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.memoryBytes += size
}

func (s *Store) insert(q *queue, r *record) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.dropExpired(time.Now())
	if s.writes.bytes+r.size > s.limit {
		s.release(r)
		return false
	}
	for s.reads.bytes+s.writes.bytes+r.size > s.limit {
		s.dropOldest(&s.reads)
	}
	r.expires = time.Now().Add(Lifetime)
	s.byID[r.id] = r
	q.records = append(q.records, r)
	q.bytes += r.size
	if s.sweeper == nil {
		s.sweeper = time.AfterFunc(Lifetime, s.sweep)
	}
	return true
}

// Get returns the item if it is still kept and belongs to owner. The caller must not change its Data.
// reserve is asked before data is read from a file into memory, and its error is returned.
func (s *Store) Get(owner catalog.Owner, id string, reserve func(bytes int) error) (Item, error) {
	s.mu.Lock()
	r := s.byID[id]
	s.mu.Unlock()
	if r == nil || r.owner != owner || !time.Now().Before(r.expires) {
		return Item{}, ErrNotKept
	}
	item := r.Item
	if r.inFile == nil {
		return item, nil
	}
	err := reserve(r.inFile.length)
	if err == nil {
		item.Data, err = r.inFile.read()
	}
	if errors.Is(err, os.ErrClosed) { // it was dropped meanwhile
		return Item{}, ErrNotKept
	}
	return item, err
}

// Bytes returns how much of the limit is in use.
func (s *Store) Bytes() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.reads.bytes + s.writes.bytes
}

// Clear drops every item.
func (s *Store) Clear() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.dropExpired(time.Now().Add(Lifetime))
	if s.sweeper != nil {
		s.sweeper.Stop()
		s.sweeper = nil
	}
}

func (s *Store) sweep() {
	const interval = 10 * time.Second
	s.mu.Lock()
	defer s.mu.Unlock()
	s.dropExpired(time.Now())
	if len(s.byID) == 0 {
		s.sweeper = nil
	} else if s.sweeper != nil {
		s.sweeper.Reset(interval)
	}
}

func (s *Store) dropExpired(now time.Time) {
	for _, q := range []*queue{&s.reads, &s.writes} {
		for len(q.records) > 0 && !now.Before(q.records[0].expires) {
			s.dropOldest(q)
		}
	}
}

func (s *Store) dropOldest(q *queue) {
	r := q.records[0]
	q.records[0] = nil
	q.records = q.records[1:]
	q.bytes -= r.size
	delete(s.byID, r.id)
	s.release(r)
}

func (s *Store) release(r *record) {
	s.memoryBytes -= len(r.Data)
	if r.inFile != nil {
		r.inFile.release()
	}
}
