// Package parse turns the text of a setting into its value.
//
// An error continues a sentence whose subject is the text, as in `"30" has no unit; …`.
// The caller supplies the subject, because only it knows whether the text is a secret.
package parse

import (
	"errors"
	"fmt"
	"strconv"
	"strings"

	"reseek/config/internal/suggest"
)

// Func parses one kind of value.
type Func[T any] func(text string) (T, error)

// OneOf accepts any of words, in either case.
func OneOf[T ~string](words ...T) Func[T] {
	return func(text string) (T, error) {
		choices := make([]string, len(words))
		for i, word := range words {
			choices[i] = string(word)
			if strings.EqualFold(text, choices[i]) {
				return word, nil
			}
		}
		remedy := "choose one of them"
		if word, ok := suggest.Closest(text, words); ok {
			remedy = fmt.Sprintf("did you mean %q?", word)
		}
		return "", Form{Words: choices}.refuse(fmt.Errorf("is not one of %s; %s", strings.Join(choices, ", "), remedy))
	}
}

// Either accepts one of two words, and gives true for the second.
func Either(first, second string) Func[bool] {
	return func(text string) (bool, error) {
		word, err := OneOf(first, second)(text)
		return word == second, err
	}
}

// Unlimited also accepts "unlimited", as zero.
func Unlimited[T comparable](parse Func[T]) Func[T] { return zeroWord("unlimited", parse) }

// Auto also accepts "auto", as zero.
func Auto[T comparable](parse Func[T]) Func[T] { return zeroWord("auto", parse) }

// zeroWord also accepts word, as the zero value. parse must refuse a typed zero, which some users would mean as "none"
// and others as "no limit".
func zeroWord[T comparable](word string, parse Func[T]) Func[T] {
	return func(text string) (T, error) {
		var zero T
		if strings.EqualFold(text, word) {
			return zero, nil
		}
		value, err := parse(text)
		if err == nil {
			return value, nil
		}
		if _, near := suggest.Distance(text, word); near {
			return zero, fmt.Errorf("is not understood; did you mean %q?", word)
		}
		if number, numeric := strconv.ParseFloat(text, 64); numeric == nil && number <= 0 {
			return zero, fmt.Errorf("is not allowed; write %q, or a value above zero", word)
		}
		refusal := fmt.Errorf("%w, or write %q", err, word)
		if form, known := FormOf(err); known {
			form.Words = append(form.Words, word)
			refusal = form.refuse(refusal)
		}
		return zero, refusal
	}
}

var errLeadingZero = errors.New("starts with 0, which some tools read as octal; remove the leading zeros")

// On reads a switch, in any of its usual spellings.
func On(text string) (bool, error) {
	off, err := Off(text)
	return !off && err == nil, err
}

// Off reads a switch, in any of its usual spellings, and reports whether it is off.
func Off(text string) (bool, error) {
	switch strings.ToLower(text) {
	case "true", "on", "yes":
		return false, nil
	case "false", "off", "no":
		return true, nil
	}
	return false, Form{Words: []string{"true", "false", "on", "off", "yes", "no"}}.refuse(errors.New("is not true or false"))
}
