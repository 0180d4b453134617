package search

import (
	"math"
	"strings"
)

type posting struct {
	document int32
	strength float32 // how much the document is about the term, from 0 to 1
	argument float32 // the part of strength that only the fields of its request give
	reply    float32 // the weight of the term among the fields of its reply
	share    float32 // the term's part of the document's subject; a document's shares add up to 1
}

// A place is some of a document's terms, and how much they count.
type place struct {
	terms  []termID
	weight float32
}

// evidence lists every place where a term may occur. Each is a chance that the document is about the term.
func (f *texts) evidence() [6]place {
	return [...]place{
		{f.title, 0.8},
		{f.last(), 0.6},
		{f.name, 0.5},
		{f.route.terms, 0.4},
		{f.prose, 0.4 / (1 + float32(len(f.prose))/100)},
		{f.tags, 0.3},
	}
}

// subject lists the places that say what the tool works on. "Create an issue" is all about issues,
// and "Create an issue comment" only half.
func (f *texts) subject() [4]place {
	return [...]place{{f.title, 2}, {f.last(), 2}, {f.name, 1}, {f.route.terms, 1}}
}

// addPostings fills in every term's postings and rarity.
func (x *Index) addPostings(all []texts) {
	x.setStrengths(all)
	for i := range x.terms {
		t := &x.terms[i]
		t.weigh(len(all))
		if t.titled {
			x.titledByInitial[t.stem[0]] = append(x.titledByInitial[t.stem[0]], termID(i))
		}
		if actionOf(t.stem) == unknown && !isVersion(t.stem) {
			t.topicality = t.rarity
		}
	}
	x.setShares(all)
}

func (x *Index) setStrengths(all []texts) {
	lastPlace := make([]int, len(x.terms)) // a repeat within one place is no further evidence
	placeNumber := 0
	for i := range all {
		for _, f := range all[i].evidence() {
			placeNumber++
			for _, id := range f.terms {
				if lastPlace[id] == placeNumber {
					continue
				}
				lastPlace[id] = placeNumber
				p := x.terms[id].posting(i)
				p.strength += f.weight * (1 - p.strength)
				x.terms[id].described = true
			}
		}
		for _, id := range all[i].pairs {
			x.terms[id].described = true
		}
		for _, field := range all[i].arguments {
			x.terms[field.term].posting(i).argument = field.weight
		}
		for _, field := range all[i].reply {
			x.terms[field.term].posting(i).reply = field.weight
		}
	}
}

// weigh sets the term's rarity, and adds what the fields say to the strength of its postings.
func (t *term) weigh(documents int) {
	const described = 0.3 // the strength from which a document's own text has said it all
	rarity := func(count float32) float32 {
		count = min(count, float32(documents))
		return float32(math.Log(1 + float64((float32(documents)-count+0.5)/(count+0.5))))
	}
	var inTexts, inFields float32
	for _, p := range t.postings {
		inTexts += p.strength
		inFields += (1 - p.strength) * (p.argument + p.reply - p.argument*p.reply)
	}
	// A word such as version may be a field of everything. That makes it weak as a field, but not in a headline.
	t.rarity = rarity(inTexts + 0.1*inFields)
	discount := rarity(inTexts+inFields) / t.rarity
	for i := range t.postings {
		p := &t.postings[i]
		if p.strength >= described {
			p.argument = 0
			continue
		}
		p.argument *= discount * (1 - p.strength)
		p.strength += p.argument
		p.strength += p.reply * discount * (1 - p.strength)
	}
}

// posting returns the term's posting for a document, which must be the last to have one.
func (t *term) posting(document int) *posting {
	if n := len(t.postings); n == 0 || t.postings[n-1].document != int32(document) {
		t.postings = append(t.postings, posting{document: int32(document)})
	}
	return &t.postings[len(t.postings)-1]
}

func (x *Index) setShares(all []texts) {
	cursors := make([]int, len(x.terms))
	for i := range all {
		subject := all[i].subject()
		var sizes [len(subject)]float32
		var whole float32
		for k, f := range subject {
			for _, id := range f.terms {
				sizes[k] += x.terms[id].topicality
			}
			if sizes[k] > 0 {
				whole += f.weight
			}
		}
		for k, f := range subject {
			if sizes[k] == 0 {
				continue
			}
			for _, id := range f.terms {
				t := &x.terms[id]
				for t.postings[cursors[id]].document != int32(i) {
					cursors[id]++
				}
				t.postings[cursors[id]].share += f.weight / whole * t.topicality / sizes[k]
			}
		}
	}
}

// isVersion recognises 2, v1 and v1beta1.
func isVersion(word string) bool {
	word = strings.TrimPrefix(word, "v")
	return word != "" && '0' <= word[0] && word[0] <= '9'
}
