package jq

import (
	"reflect"
	"strings"

	"github.com/itchyny/gojq"
)

// Most filters look at a few members of each object, and building the others would take most of
// their time. So objects start with only the members whose names the filter spells out. Wherever a
// filter could see more of a value, it is rewritten to pass the value through one of these functions,
// which read the rest. An object that is only handed on is written from its text.
const (
	readNothing = ""
	readMembers = "_read_members" // of an object itself
	readWhole   = "_read_whole"   // of every object at any depth
)

// needs returns what a function must have read of its input, and of the values of its arguments.
// Reading both whole is right for any function, so the other cases only save time.
func needs(f *gojq.Func) (input, args string) {
	switch f.Name {
	case "select", "not", "empty", "first", "last", "limit", "reverse", "type", "values", "nulls",
		"booleans", "numbers", "strings", "arrays", "objects", "iterables", "scalars":
		return readNothing, readNothing
	case "map", "flatten", "to_entries", "keys_unsorted", "tojson", "tostring":
		return readNothing, readNothing // Like .[] and .., they ask for the order of keys, which reads the members.
	case "del":
		return readNothing, readNothing // It reads what it needs in prelude.jq.
	case "length", "keys", "any", "all":
		return readMembers, readNothing
	case "has":
		if len(f.Args) == 1 && isScalar(f.Args[0]) {
			return readNothing, readNothing
		}
		return readMembers, readNothing
	case "sort_by", "group_by", "unique_by", "min_by", "max_by":
		return readMembers, readWhole
	}
	return readWhole, readWhole
}

// readPartly rewrites a filter in place, and returns the names that it spells out. It returns nil,
// and changes nothing, if the filter needs the whole input.
func readPartly(query *gojq.Query) *nameSet {
	names := namesIn(query)
	if names == nil {
		return nil
	}
	visit(reflect.ValueOf(query), func(node any) {
		switch node := node.(type) {
		case *gojq.Query:
			readOperands(node)
		case *gojq.Term:
			readArguments(node)
			inlineSelect(node)
		}
	})
	return names
}

// namesIn returns every name that a filter may look up, and perhaps more, or nil if that is not known.
func namesIn(query *gojq.Query) *nameSet {
	names, isKnown := new(nameSet), true
	visit(reflect.ValueOf(query), func(node any) {
		switch node := node.(type) {
		case *gojq.String:
			names.add(node.Str)
		case *gojq.Index:
			names.add(node.Name)
			isKnown = isKnown && !isInterpolated(node.Str) && (node.IsSlice || node.Start == nil || isScalar(node.Start))
		case *gojq.ObjectKeyVal:
			if node.Val == nil { // {a} is {a: .a}
				names.add(node.Key)
				isKnown = isKnown && !isInterpolated(node.KeyString)
			}
		case *gojq.PatternObject:
			names.add(strings.TrimPrefix(node.Key, "$"))
			isKnown = isKnown && node.KeyQuery == nil && !isInterpolated(node.KeyString)
		case *gojq.Try:
			isKnown = isKnown && node.Catch == nil // the message of an error shows values
		case *gojq.Term:
			isKnown = isKnown && (node.Format == "" || node.Str == nil)
		case *gojq.FuncDef:
			isKnown = false
		}
	})
	if !isKnown {
		return nil
	}
	return names
}

// readOperands rewrites an operator that looks inside its operands.
func readOperands(query *gojq.Query) {
	switch query.Op {
	case 0, gojq.OpPipe, gojq.OpComma, gojq.OpAlt, gojq.OpAnd, gojq.OpOr:
	case gojq.OpAdd:
		if !isNeverObject(query.Left) && !isNeverObject(query.Right) {
			query.Left, query.Right = thenRead(query.Left, readMembers), thenRead(query.Right, readMembers)
		}
	case gojq.OpEq, gojq.OpNe, gojq.OpLt, gojq.OpLe, gojq.OpGt, gojq.OpGe, gojq.OpSub, gojq.OpMul, gojq.OpDiv, gojq.OpMod:
		if !isScalar(query.Left) && !isScalar(query.Right) { // beside a scalar, only an object's type counts
			query.Left, query.Right = thenRead(query.Left, readWhole), thenRead(query.Right, readWhole)
		}
	default: // an assignment
		assignment := &gojq.Query{Left: query.Left, Op: query.Op, Right: thenRead(query.Right, readWhole)}
		*query = gojq.Query{Left: &gojq.Query{Term: call(readWhole)}, Op: gojq.OpPipe, Right: assignment}
	}
}

// readArguments rewrites the call of a function or a format.
func readArguments(term *gojq.Term) {
	input := readNothing
	switch {
	case term.Type == gojq.TermTypeFormat:
		input = readWhole
	case term.Type == gojq.TermTypeFunc && !strings.HasPrefix(term.Func.Name, "$"):
		var args string
		input, args = needs(term.Func)
		for i, arg := range term.Func.Args {
			term.Func.Args[i] = thenRead(arg, args)
		}
	}
	if input != readNothing {
		bare := *term
		bare.SuffixList = nil
		rewritten := pipe(call(input), &bare)
		rewritten.SuffixList = term.SuffixList
		*term = *rewritten
	}
}

// inlineSelect replaces select with its definition, since the call costs more than most conditions.
// The filter must define no function of its own.
func inlineSelect(term *gojq.Term) {
	if term.Type != gojq.TermTypeFunc || term.Func.Name != "select" || len(term.Func.Args) != 1 {
		return
	}
	same, none := &gojq.Query{Term: &gojq.Term{Type: gojq.TermTypeIdentity}}, &gojq.Query{Term: call("empty")}
	*term = gojq.Term{Type: gojq.TermTypeIf, If: &gojq.If{Cond: term.Func.Args[0], Then: same, Else: none}, SuffixList: term.SuffixList}
}

// thenRead returns query | read.
func thenRead(query *gojq.Query, read string) *gojq.Query {
	if read == readNothing || isScalar(query) {
		return query
	}
	return &gojq.Query{Term: pipe(&gojq.Term{Type: gojq.TermTypeQuery, Query: query}, call(read))}
}

func isInterpolated(text *gojq.String) bool { return text != nil && text.Queries != nil }

// isScalar reports whether a query is a constant null, boolean, number or string.
func isScalar(query *gojq.Query) bool {
	term := query.Term
	if term == nil || len(term.SuffixList) > 0 {
		return false
	}
	switch term.Type {
	case gojq.TermTypeNull, gojq.TermTypeTrue, gojq.TermTypeFalse, gojq.TermTypeNumber:
		return true
	case gojq.TermTypeUnary:
		return isScalar(&gojq.Query{Term: term.Unary.Term})
	}
	return term.Type == gojq.TermTypeString && !isInterpolated(term.Str)
}
