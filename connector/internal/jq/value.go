package jq

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"math/big"
	"unicode/utf8"

	"github.com/itchyny/gojq"

	"reseek/connector/internal/jsonbytes"
)

// Value is nil, or a bool, int, float64, *big.Int, json.Number, string, []Value or map[string]Value.
type Value = any

// Document is the input of a run.
type Document struct {
	Value Value
	Size  int // of its text; a larger one is allowed more steps
}

// Parse reads one JSON value. Numbers keep their digits until an expression computes with them.
func Parse(text []byte) (Document, error) {
	if !utf8.Valid(text) { // the decoder would replace the bytes and say nothing
		return Document{}, errors.New("it is not UTF-8 text")
	}
	decoder := json.NewDecoder(bytes.NewReader(jsonbytes.TrimBOM(text)))
	decoder.UseNumber()
	document := Document{Size: len(text)}
	err := decoder.Decode(&document.Value)
	if errors.Is(err, io.EOF) {
		return Document{}, errors.New("it is empty")
	}
	if err != nil {
		return Document{}, err
	}
	if _, err := decoder.Token(); !errors.Is(err, io.EOF) {
		return Document{}, errors.New("more follows the first value")
	}
	return document, nil
}

// True reports whether jq takes v as true: all but false and null are.
func True(v Value) bool { return v != nil && v != false }

// Marshal returns v as compact JSON with sorted keys, or ErrTooLarge.
func Marshal(v Value, maxBytes int) ([]byte, error) {
	if bytesLeftAfter(v, maxBytes, 0) < 0 {
		return nil, ErrTooLarge
	}
	text, err := gojq.Marshal(v)
	if len(text) > maxBytes {
		return nil, ErrTooLarge
	}
	return text, err
}

// maxDepth is the nesting that encoding/json reads.
const maxDepth = 10_000

// bytesLeftAfter subtracts from left a lower bound on the size of v as JSON, and stops as soon as the result is
// negative. Values share their parts, so one that is small in memory can be of any size as text.
func bytesLeftAfter(v Value, left, depth int) int {
	if depth > maxDepth {
		return -1
	}
	switch v := v.(type) {
	case string:
		left -= len(v)
	case json.Number:
		left -= len(v) - 1
	case *big.Int:
		left -= v.BitLen() / 4
	case []Value:
		for _, item := range v {
			left = bytesLeftAfter(item, left, depth+1)
			if left < 0 {
				break
			}
		}
	case map[string]Value:
		for key, item := range v {
			left = bytesLeftAfter(item, left-len(key), depth+1)
			if left < 0 {
				break
			}
		}
	}
	return left - 1
}
