package search

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/duckfly-mcp/duckfly-mcp/internal/outline"
)

// lookups are the documents that find what other documents need.
type lookups struct {
	searches []int32 // those that find one kind of thing by its name
	general  []int32 // those that search for things of any kind
	selves   []int32 // those that say who the caller is
}

// findLookups works out which operation finds each identifier that a path needs: a search for that kind of thing,
// or else the listing of its collection.
func (x *Index) findLookups(documents []Document, all []texts) {
	readers := map[string]int32{}  // by shape
	searches := map[termID]int32{} // by the kind of thing they find
	for i := range all {
		r, p := &all[i].route, &x.profiles[i]
		if p.action.reads() {
			readers[r.shape] = int32(i)
		}
		p.needsUser = needsUser(&documents[i])
		if len(r.items) > 0 || !p.action.reads() {
			continue
		}
		kind := x.sought(r)
		switch {
		case x.isSelf(&all[i]):
			x.selves = append(x.selves, int32(i))
		case x.isGeneralSearch(&all[i]):
			x.general = append(x.general, int32(i))
		case p.action == find && kind != noTerm:
			if other, ok := searches[kind]; !ok || len(r.terms) < len(all[other].route.terms) {
				searches[kind] = int32(i)
			}
		}
	}
	x.searches = slices.Collect(maps.Values(searches))
	for i := range all {
		r, p := &all[i].route, &x.profiles[i]
		for _, it := range r.items {
			finder, ok := searches[it.kind]
			if !ok || strings.Contains(it.collection, "{") {
				finder, ok = readers[it.collection]
			}
			if !ok {
				continue
			}
			p.needs = append(p.needs, finder)
			if it.collection == r.resource() && p.action.reads() {
				x.profiles[finder].item = int32(i)
			}
		}
	}
}

// sought returns the kind of thing that a search operation finds: users for /search/users and /users/search.
func (x *Index) sought(r *route) termID {
	for _, id := range slices.Backward(r.terms) {
		if x.terms[id].topicality > 0 {
			return id
		}
	}
	return noTerm
}

// address returns the stems of a tool's path, or else of its name, without versions and words that say nothing.
func (x *Index) address(f *texts) []string {
	ids := f.route.terms
	if f.route.shape == "" {
		ids = f.name
	}
	var stems []string
	for _, id := range ids {
		s := x.terms[id].stem
		isPrefix := s == "api" || s == "rest" || isVersion(s) || f.route.shape == "" && (s == "get" || s == "post")
		if !isPrefix {
			stems = append(stems, s)
		}
	}
	return stems
}

// isGeneralSearch recognises /search, /search/multi and the like.
func (x *Index) isGeneralSearch(f *texts) bool {
	address := x.address(f)
	return slices.Contains(address, "search") && !slices.ContainsFunc(address, func(stem string) bool {
		return !slices.Contains([]string{"search", "multi", "all", "global", "univers", "everyth", "quick"}, stem)
	})
}

// isSelf recognises /me, /users/@me, /user, whoami and "Get the current user".
func (x *Index) isSelf(f *texts) bool {
	address := x.address(f)
	if len(address) == 0 || f.route.endsInParameter {
		return false
	}
	switch address[len(address)-1] {
	case "me", "self", "myself", "whoami", "userinfo":
		return len(address) == 1 || isUser(address[len(address)-2]) || address[len(address)-2] == "auth"
	}
	if len(address) == 1 && isUser(address[0]) && !f.route.plural && f.route.shape != "" {
		return true
	}
	var ofCaller, ofUser bool
	for _, id := range f.title {
		switch stem := x.terms[id].stem; {
		case stem == "current" || stem == "authent" || stem == "own" || stem == "my":
			ofCaller = true
		case isUser(stem) || stem == "profil" || stem == "ident":
			ofUser = true
		case actionOf(stem) != read && stem != "inform" && stem != "info" && stem != "detail":
			return false
		}
	}
	return ofCaller && ofUser
}

func isUser(stem string) bool { return stem == "user" || stem == "account" }

// needsUser reports whether a tool requires an argument such as user_id or username, or the id in /users/{id}.
func needsUser(d *Document) bool {
	if strings.Contains(d.Path, "/users/{") || strings.Contains(d.Path, "/user/{") {
		return true
	}
	if d.Arguments == nil {
		return false
	}
	return slices.ContainsFunc(append([]*outline.Schema{d.Arguments}, d.Arguments.AllOf...), func(s *outline.Schema) bool {
		return slices.ContainsFunc(s.Required, namesUser)
	})
}

func namesUser(argument string) bool {
	switch strings.ReplaceAll(strings.Map(foldName, argument), "_", "") {
	case "user", "userid", "username", "accountid", "memberid", "ownerid":
		return true
	}
	return false
}

// addLookups raises the operations that the best hits depend on. They never pass the hit that needs them.
func (x *Index) addLookups(scores []float32, c *clause) {
	const followed = 5
	normalize(scores)
	hits := best(scores, followed)
	pull := float32(0.45)
	if c.hasName { // a name has to be looked up before anything can be done with it
		pull = 0.95
		for _, i := range x.searches {
			scores[i] = max(scores[i], 0.4*min(1, x.profiles[i].prior))
		}
	}
	for _, hit := range hits {
		for _, finder := range x.profiles[hit.Document].needs {
			scores[finder] = max(scores[finder], pull*hit.Score)
		}
	}
	for _, hit := range best(scores, followed) { // and what reads the thing that was found
		if item := x.profiles[hit.Document].item; item >= 0 {
			scores[item] = max(scores[item], 0.7*pull*hit.Score)
		}
	}
	x.addGeneralSearch(scores, c, hits)
	x.addSelf(scores, c, hits)
}

// addGeneralSearch brings the search that can turn a name into an identifier.
func (x *Index) addGeneralSearch(scores []float32, c *clause, hits []Hit) {
	general := x.general
	if len(hits) > 0 {
		general = x.sameSource(general, hits[0])
	}
	if c.hasName {
		placeAfter(scores, general, 2)
	} else if c.hasUnknown && len(hits) > 0 {
		placeAfter(scores, general, 7)
	}
}

// addSelf brings the operation that says who the caller is, if a hit needs a user who may be the caller.
func (x *Index) addSelf(scores []float32, c *clause, hits []Hit) {
	place := slices.IndexFunc(hits, func(hit Hit) bool { return x.profiles[hit.Document].needsUser })
	if place >= 0 && c.firstPerson {
		placeAfter(scores, x.sameSource(x.selves, hits[place]), max(2, place+1))
	} else if place == 0 {
		placeAfter(scores, x.sameSource(x.selves, hits[place]), 8)
	}
}

// sameSource returns those of the documents that are on a hit's server.
func (x *Index) sameSource(documents []int32, hit Hit) []int32 {
	source := x.profiles[hit.Document].source
	return slices.DeleteFunc(slices.Clone(documents), func(i int32) bool { return x.profiles[i].source != source })
}

// placeAfter makes sure that the best of some documents has at most n others before it.
func placeAfter(scores []float32, documents []int32, n int) {
	if len(documents) == 0 {
		return
	}
	chosen := slices.MaxFunc(documents, func(a, b int32) int { return cmp.Compare(scores[a], scores[b]) })
	score := float32(0.1)
	if hits := best(scores, n); len(hits) > 0 {
		score = math.Nextafter32(hits[len(hits)-1].Score, 0)
	}
	scores[chosen] = max(scores[chosen], score)
}
