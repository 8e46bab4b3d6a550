package parse

import (
	"errors"
	"fmt"
	"regexp"
	"regexp/syntax"
	"strconv"
	"strings"
)

var statusSyntax = regexp.MustCompile(`^([2-5]\d\d)(?: *- *([2-5]\d\d))?$`)

// Statuses accepts an HTTP status, a range such as 500-504 or a class such as 5xx, and returns both ends.
func Statuses(text string) (first, last int, err error) {
	if class, ok := strings.CutSuffix(strings.ToLower(text), "xx"); ok {
		text = class + "00-" + class + "99"
	}
	match := statusSyntax.FindStringSubmatch(text)
	if match == nil {
		return 0, 0, errors.New("is not a status from 200 to 599; write it like 409, 500-504 or 5xx")
	}
	first, _ = strconv.Atoi(match[1])
	if match[2] == "" {
		return first, first, nil
	}
	last, _ = strconv.Atoi(match[2])
	if last < first {
		return 0, 0, errors.New("runs backwards; put the lower status first")
	}
	return first, last, nil
}

// Regexp accepts a regular expression in Go's syntax.
func Regexp(text string) (string, error) {
	_, err := regexp.Compile(text)
	if problem, ok := errors.AsType[*syntax.Error](err); ok {
		return "", fmt.Errorf(`is not a regular expression: %s; use RE2 syntax, with \ before a literal symbol`, problem.Code)
	}
	return text, err
}
