package secret

import (
	"bytes"
	"encoding/binary"
	"slices"
	"strconv"
	"strings"
)

// Every reply is searched for secrets, and nearly none has one. The functions here rule patterns out
// quickly. They may keep a pattern that will not match, but never drop one that would.

// screenData returns the patterns that may match in an API's data, which may be JSON.
func (r Redactor) screenData(data []byte) Redactor {
	hasEscapes, hidesAnchors := asciiEscapes(data)
	if hidesAnchors {
		return r
	}
	r = r.anchoredIn(data)
	if !hasEscapes {
		r.patterns = slices.DeleteFunc(r.patterns, func(p *pattern) bool { return p.isOnlyAWordIn(data) })
	}
	return r
}

// mayHoldString reports whether a pattern may match in a JSON string.
func (r Redactor) mayHoldString(quoted []byte) bool {
	_, hidesAnchors := asciiEscapes(quoted)
	return hidesAnchors || slices.ContainsFunc(r.patterns, func(p *pattern) bool { return bytes.Contains(quoted, p.anchor) })
}

// asciiEscapes reports whether data has a JSON escape of the form \u00XX, and whether one stands for a
// letter or digit, so that a search for an anchor would miss it.
func asciiEscapes(data []byte) (found, hidesAnchors bool) {
	for {
		_, rest, ok := bytes.Cut(data, []byte(`\u00`))
		if !ok || len(rest) < 2 {
			return found, false
		}
		if code, err := strconv.ParseUint(string(rest[:2]), 16, 8); err == nil && isAlphanumeric(byte(code)) {
			return true, true
		}
		found, data = true, rest
	}
}

const (
	// sampleBytes is the length of a sample, and maxStep the longest distance between two.
	sampleBytes, maxStep = 4, 20
	// minSampledAnchor keeps the step at 3 or more. A shorter anchor is searched for on its own.
	minSampledAnchor = sampleBytes + 2
	// minSampledText is the length from which sampling is faster than a search for each anchor.
	minSampledText = 256
)

// anchoredIn returns a new Redactor with the patterns whose anchors text has. It reads a long text once
// for all of them, by samples that are so close that every anchor covers one.
func (r Redactor) anchoredIn(text []byte) (found Redactor) {
	isSampled := func(p *pattern) bool { return len(text) >= minSampledText && len(p.anchor) >= minSampledAnchor }
	sampled := make([]*pattern, 0, 64)
	step := maxStep
	for _, p := range r.patterns {
		if isSampled(p) {
			sampled = append(sampled, p)
			step = min(step, len(p.anchor)-sampleBytes+1)
		} else if bytes.Contains(text, p.anchor) {
			found.patterns = append(found.patterns, p)
		}
	}
	if len(sampled) == 0 {
		return found
	}
	var samples sampleSet
	for _, p := range sampled {
		for at := range step {
			samples.add(p.anchor[at:])
		}
	}
	for at := samples.next(text, 0, step); at >= 0 && len(sampled) > 0; at = samples.next(text, at+step, step) {
		sampled = slices.DeleteFunc(sampled, func(p *pattern) bool {
			isThere := bytes.Contains(text[max(0, at-step):min(len(text), at+len(p.anchor))], p.anchor)
			if isThere {
				found.patterns = append(found.patterns, p)
			}
			return isThere
		})
	}
	return found
}

// sampleSet has a bit for the hash of each sample that was added.
type sampleSet [1 << 16 / 64]uint64

func hashSample(text []byte) uint32 { return binary.LittleEndian.Uint32(text) * 0x9E3779B1 >> 16 }

// add adds the sample that text starts with.
func (s *sampleSet) add(text []byte) {
	hash := hashSample(text)
	s[hash/64] |= 1 << (hash % 64)
}

// next returns the first of from, from+step and so on at which text may have a sample of the set, or -1.
func (s *sampleSet) next(text []byte, from, step int) int {
	for at := from; at+sampleBytes <= len(text); at += step {
		if hash := hashSample(text[at : at+sampleBytes]); s[hash/64]&(1<<(hash%64)) != 0 {
			return at
		}
	}
	return -1
}

// isOnlyAWordIn reports whether a short secret, such as admin, stands nowhere in data as a credential.
// It reads JSON without decoding it, so data must have no escape of the form \u00XX.
func (p *pattern) isOnlyAWordIn(data []byte) bool {
	isEscapedInJSON := func(c rune) bool { return c < ' ' || c == '"' || c == '\\' || c == '/' }
	if p.scope == anywhere || strings.ContainsFunc(p.text, isEscapedInJSON) {
		return false
	}
	for at := range p.matches(data) {
		if p.scope == asWord || p.mayFollowName(data[:at.start]) {
			return false
		}
	}
	return true
}

// mayFollowName reports whether text, decoded as JSON or not, may end in a name that makes p a credential.
func (p *pattern) mayFollowName(text []byte) bool {
	recent := text[max(0, len(text)-nameWindow):]
	if p.followsScheme(text) || bytes.Contains(recent, []byte(`\t`)) || bytes.Contains(recent, []byte("--")) || bytes.Contains(recent, []byte(`\u`)) {
		return true
	}
	// The name's first letter may be the end of an escape, such as \n.
	if name := nameBefore(text); len(name) > 0 && (p.isNamedBy(name) || p.isNamedBy(name[1:])) {
		return true
	}
	beforeString, startsString := bytes.CutSuffix(text, []byte(`"`))
	if !startsString {
		return false
	}
	field := bytes.TrimSuffix(bytes.TrimRight(beforeString, ":[ \t\r\n"), []byte(`"`))
	start := bytes.LastIndexByte(field, '"') + 1
	hasQuoteInName := bytes.HasSuffix(field[:start], []byte(`\"`))
	return hasQuoteInName || string(field[start:]) == "value" || p.isNamedBy(field[start:])
}
