package operate

import (
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"reseek/dlq"
)

// alwaysStoredBytes is how many bytes of an error are always stored. A stored error that is longer may have been cut.
var alwaysStoredBytes = len(dlq.ErrorLine(strings.Repeat("x", 4096))) - utf8.UTFMax

// pattern returns an error with # for each part that names a record or a moment, so
// that errors which a person would call the same have the same pattern. When in doubt it keeps a part:
// one cause shown as two costs a click, but two causes shown as one are redriven together.
//
// A long error is stored cut short, and the word at which it is cut depends on the lengths of its varying
// parts. So each varying part is counted at a rounded width, and the pattern ends where the count reaches the cut.
func pattern(text string) string {
	cut := len(text) > alwaysStoredBytes
	var out strings.Builder
	for at, charged := 0, 0; at < len(text); {
		end, varies := nextPart(text, at)
		part, width := text[at:end], end-at
		if varies {
			part, width = "#", roundWidth(part)
		}
		charged += width
		if cut && charged > alwaysStoredBytes {
			return out.String() + "…"
		}
		out.WriteString(part)
		at = end
	}
	return out.String()
}

func roundWidth(part string) int {
	const step, usualAddress = 8, 40
	width := (len(part) + step - 1) / step * step
	if strings.Contains(part, "@") {
		return max(width, usualAddress)
	}
	return width
}

// nextPart returns the end of the part that begins at start. A run of
// varying words, such as a time or a list of IDs, is one part.
func nextPart(text string, start int) (end int, varies bool) {
	if isOccurrenceValue(text[:start]) && text[start] != '"' {
		return stringEnd(text, start), true
	}
	end, varies = nextWord(text, start)
	for varies {
		gap := slices.IndexFunc(runGaps, func(gap string) bool { return strings.HasPrefix(text[end:], gap) })
		if gap < 0 {
			break
		}
		next, alsoVaries := nextWord(text, end+len(runGaps[gap]))
		if !alsoVaries {
			break
		}
		end = next
	}
	return end, varies
}

var runGaps = []string{`", "`, `","`, ", ", ",", ":", "/", " "}

// nextWord returns the end of the word at start, or else of one character.
// A word varies if it is an e-mail address, or has a digit and is no error code.
func nextWord(text string, start int) (end int, varies bool) {
	end = start
	for at := start; at < len(text); {
		r, width := nextRune(text[at:])
		at += width
		switch {
		case inWord(r):
			end, varies = at, varies || unicode.IsDigit(r)
		case end == start:
			return at, false
		case r == '@':
			varies = true
		case !strings.ContainsRune("-_.+%'", r):
			at = len(text)
		}
	}
	return end, varies && !isErrorCode(text[:start], text[start:end], text[end:])
}

// inWord leaves out the letters of scripts in which IDs are not written, since some of those scripts put no space around a number.
func inWord(r rune) bool {
	const firstHebrew = 0x590
	return unicode.IsDigit(r) || r < firstHebrew && unicode.IsLetter(r)
}

// nextRune reads a character, or JSON's \u escape for one, so that the escape's digits are not taken for a number.
func nextRune(text string) (r rune, width int) {
	const escape = len(`\u0000`)
	if len(text) >= escape && strings.HasPrefix(text, `\u`) {
		if code, err := strconv.ParseUint(text[2:escape], 16, 16); err == nil {
			return rune(code), escape
		}
	}
	return utf8.DecodeRuneInString(text)
}

// unescape returns an error as the console shows it, with characters in place of JSON's escapes.
func unescape(text string) string {
	if !strings.Contains(text, `\u`) {
		return text
	}
	var out strings.Builder
	for text != "" {
		r, width := nextRune(text)
		out.WriteRune(r)
		text = text[width:]
	}
	return out.String()
}

// stringEnd returns where the JSON string that start is in closes.
func stringEnd(text string, start int) int {
	for at := start; at < len(text); at++ {
		switch text[at] {
		case '\\':
			at++
		case '"':
			return at
		}
	}
	return len(text)
}
