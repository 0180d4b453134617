package jq

import (
	"bytes"
	"errors"
	"fmt"
	"strings"

	"github.com/itchyny/gojq"
	"github.com/segmentio/asm/utf8"

	"github.com/duckfly-mcp/duckfly-mcp/internal/rawjson"
	"github.com/duckfly-mcp/duckfly-mcp/internal/worker"
)

// errMayQuotePart stands for an error whose message may show an object that was read only in part.
var errMayQuotePart = errors.New("the filter failed on a part of its input")

// evaluate runs a filter with no limit but that on its output.
func evaluate(filter string, input []byte) worker.Frame {
	if !utf8.Valid(input) {
		input = bytes.ToValidUTF8(input, []byte("\uFFFD"))
	}
	values, count, err := collect(filter, input, true)
	if errors.Is(err, errMayQuotePart) {
		values, count, err = collect(filter, input, false)
	}
	return reply(values, count, err)
}

// reply returns the frame for what collect gave.
func reply(values []byte, count int, err error) worker.Frame {
	frame := worker.Frame{Kind: kindValues, Payload: values}
	if count == 1 {
		frame = worker.Frame{Kind: kindValue, Payload: values[1 : len(values)-1]}
	}
	if err == nil {
		err = rawjson.Check(frame.Payload) // An object of the input may now be nested past the limit.
	}
	if err != nil {
		// The message is cut, since error(.) would repeat the whole reply.
		return worker.Frame{Kind: kindFailure, Payload: fmt.Appendf(nil, "%.500s", err)}
	}
	return frame
}

// collect returns a JSON array of the values that a filter gives. The filter gets no environment,
// modules or further input. Unless partly is set, the whole input is read before it starts.
func collect(filter string, input []byte, partly bool) (array []byte, count int, err error) {
	query, err := gojq.Parse(filter)
	if err != nil {
		return nil, 0, err
	}
	var names *nameSet
	if partly {
		names = readPartly(query)
	}
	keepKeyOrder(query)
	orders := newOrderTable()
	code, err := gojq.Compile(query, orders.functions()...)
	if err != nil {
		return nil, 0, err
	}

	root, err := orders.decoder.readInput(input, names)
	if err != nil {
		return nil, 0, fmt.Errorf("the reply is not JSON: %w", err)
	}

	e := encoder{orders: orders, verbatim: true, limit: outputLimit(len(input)), out: []byte{'['}}
	for values := code.Run(root); ; count++ {
		value, more := values.Next()
		halt, halted := value.(*gojq.HaltError)
		if !more || halted && halt.Value() == nil {
			return append(e.out, ']'), count, nil
		}
		if err, failed := value.(error); failed {
			if names != nil && strings.Contains(err.Error(), "{") {
				err = errMayQuotePart
			}
			return nil, 0, err
		}
		e.comma(count)
		if err := e.encode(value, 0); err != nil {
			return nil, 0, err
		}
	}
}
