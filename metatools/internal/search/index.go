package search

import (
	"slices"
	"strings"

	"github.com/duckfly-mcp/duckfly-mcp/internal/prose"
)

// proseLimit is how much of a description is indexed. What a tool does comes first; the rest is conditions.
const proseLimit = 600

// texts holds a document's terms while the index is built.
type texts struct {
	name, title, prose, tags []termID
	route                    route
	pairs                    []termID // for each two words in a row in its title or at the end of its path
	arguments, reply         []weighted
}

// last returns the terms that name what the tool works on: the end of its path, or its name if it has no path.
func (f *texts) last() []termID {
	if f.route.shape == "" {
		return f.name
	}
	return f.route.last()
}

// builder turns text into terms, and stems each spelling once.
type builder struct {
	*vocabulary
	byWord   map[string]termID
	segments map[string][]termID
	arena    []termID
}

// New indexes documents. It takes milliseconds for a thousand, so call it when the first search arrives.
func New(documents []Document) *Index {
	x := &Index{profiles: make([]profile, len(documents))}
	x.byStem = map[string]termID{}
	b := &builder{vocabulary: &x.vocabulary, byWord: map[string]termID{}, segments: map[string][]termID{}}
	all := make([]texts, len(documents))
	for i := range documents {
		d, f := &documents[i], &all[i]
		title, _, _ := strings.Cut(prose.Headline(d.Summary, d.Description), ". ")
		_, remarks, _ := strings.Cut(prose.Plain(d.Summary, proseLimit), ". ")
		f.name, f.title = b.read(d.Name), b.read(title)
		f.prose = b.read(remarks, prose.Plain(d.Description, proseLimit))
		f.tags = b.read(d.Tags...)
		for _, title := range [][]termID{f.name, f.title} {
			for _, id := range title {
				b.terms[id].titled = true
			}
		}
	}
	for i := range documents { // after every title, since titles show how to split a path's words
		all[i].route = b.route(documents[i].Path)
		x.profiles[i] = b.profile(&documents[i], &all[i])
	}
	fields := newFieldReader(b)
	for i := range documents {
		all[i].pairs = fields.appendPairs(fields.appendPairs(nil, all[i].title), all[i].last())
		all[i].arguments = fields.arguments(documents[i].Arguments)
		all[i].reply = fields.reply(documents[i].Reply, x.profiles[i].action.reads())
	}
	x.addPostings(all)
	x.setPriors(all)
	x.findLookups(documents, all)
	x.groupByKind(all)
	return x
}

func (b *builder) read(texts ...string) []termID {
	if cap(b.arena)-len(b.arena) < 256 {
		b.arena = make([]termID, 0, 8192)
	}
	start := len(b.arena)
	for _, text := range texts {
		for word := range words(text) {
			if id := b.term(word); id != noTerm {
				b.arena = append(b.arena, id)
			}
		}
	}
	return slices.Clip(b.arena[start:])
}

func (b *builder) term(word string) termID {
	id, ok := b.byWord[word]
	if ok {
		return id
	}
	id = noTerm
	if s := stem(fold(word)); s != "" {
		id = b.intern(s)
	}
	b.byWord[word] = id
	return id
}
