package fetch

import (
	"context"
	"errors"
	"hash/maphash"
	"net/http"
	"net/url"
	"slices"
	"sync"
)

// Versions remembers what a Client downloaded, so that a change can be found cheaply. The zero value
// is empty. It is safe for concurrent use.
type Versions struct {
	mu   sync.Mutex
	list []*Version
}

// All returns a version for each download that succeeded.
func (v *Versions) All() []*Version {
	if v == nil {
		return nil
	}
	v.mu.Lock()
	defer v.mu.Unlock()
	return slices.Clone(v.list)
}

func (v *Versions) add(client Client, target *url.URL, got download) {
	client.Versions, client.Progress = nil, nil
	seed := maphash.MakeSeed()
	version := &Version{
		Target: target, client: client, seed: seed, digest: maphash.Bytes(seed, got.data), condition: conditionFor(got.header),
	}
	v.mu.Lock()
	defer v.mu.Unlock()
	v.list = append(v.list, version)
}

// Version is a document as it was downloaded. It is safe for concurrent use.
type Version struct {
	// Target is the URL that was asked for.
	Target *url.URL

	client Client
	seed   maphash.Seed
	digest uint64

	mu        sync.Mutex
	condition http.Header // makes a request answer 304 while the document is the same
}

// IsCurrent asks the server whether it still has the same bytes. It downloads nothing if the server
// can tell by an ETag or a date.
func (v *Version) IsCurrent(ctx context.Context) (bool, error) {
	v.mu.Lock()
	defer v.mu.Unlock()
	client := v.client
	client.condition = v.condition
	got, err := client.get(ctx, v.Target)
	if status, ok := errors.AsType[*StatusError](err); ok && status.Code == http.StatusNotModified {
		return true, nil
	}
	if err != nil || maphash.Bytes(v.seed, got.data) != v.digest {
		return false, err
	}
	v.condition = conditionFor(got.header)
	return true, nil
}

// Close closes the connections that IsCurrent left open.
func (v *Version) Close() {
	if transport, ok := v.client.Transport.(interface{ Close() }); ok {
		transport.Close()
	}
}

// conditionFor returns the header that asks whether a reply has changed, or nil.
func conditionFor(reply http.Header) http.Header {
	if tag := reply.Get("ETag"); tag != "" {
		return http.Header{"If-None-Match": {tag}}
	}
	// A date counts only if it was already past, since a document can change twice in one second.
	modified, modifiedErr := http.ParseTime(reply.Get("Last-Modified"))
	sent, sentErr := http.ParseTime(reply.Get("Date"))
	if modifiedErr != nil || sentErr != nil || !modified.Before(sent) {
		return nil
	}
	return http.Header{"If-Modified-Since": {reply.Get("Last-Modified")}}
}
