// Package display puts tables, questions and progress on a terminal. Payloads, keys and a
// target's answers come from strangers, so nothing that passes through it can steer the terminal.
package display

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"strconv"
	"strings"
	"time"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"

	"golang.org/x/term"
	"golang.org/x/text/width"
)

// Line returns text as one line, with whatever cannot be printed spelled as in Go.
func Line(text string) string { return escape(text, "") }

// Lines is Line for text whose line breaks and tabs are kept.
func Lines(text string) string { return escape(text, "\n\t") }

func escape(text, kept string) string {
	unsafe := func(r rune) bool { return r == utf8.RuneError || !strconv.IsPrint(r) && !strings.ContainsRune(kept, r) }
	if !strings.ContainsFunc(text, unsafe) {
		return text
	}
	var out strings.Builder
	for text != "" {
		r, size := utf8.DecodeRuneInString(text)
		char := text[:size]
		if unsafe(r) {
			quoted := strconv.Quote(char)
			out.WriteString(quoted[1 : len(quoted)-1])
		} else {
			out.WriteString(char)
		}
		text = text[size:]
	}
	return out.String()
}

// JSON writes value on one line. It also escapes the control characters that JSON lets through.
func JSON[T any](w io.Writer, value T) error {
	line, err := json.Marshal(value)
	if err != nil {
		return err
	}
	unsafe := func(r rune) bool { return r == utf8.RuneError || !strconv.IsPrint(r) }
	if bytes.ContainsFunc(line, unsafe) {
		var safe []byte
		for _, r := range string(line) {
			if !unsafe(r) {
				safe = utf8.AppendRune(safe, r)
				continue
			}
			for _, unit := range utf16.AppendRune(nil, r) {
				safe = fmt.Appendf(safe, `\u%04x`, unit)
			}
		}
		line = safe
	}
	_, err = w.Write(append(line, '\n'))
	return err
}

// Size returns the columns and rows of w, or zeros if it is no terminal.
func Size(w io.Writer) (columns, rows int) {
	if file, ok := w.(*os.File); ok {
		if columns, rows, err := term.GetSize(int(file.Fd())); err == nil {
			return columns, rows
		}
	}
	return 0, 0
}

func runeWidth(r rune) int {
	switch {
	case r < utf8.RuneSelf:
		return 1
	case unicode.In(r, unicode.Mn, unicode.Me):
		return 0
	}
	if kind := width.LookupRune(r).Kind(); kind == width.EastAsianWide || kind == width.EastAsianFullwidth {
		return 2
	}
	return 1
}

func textWidth(text string) (columns int) {
	for _, r := range text {
		columns += runeWidth(r)
	}
	return columns
}

// truncate shortens text to this many columns, unless that is 0.
func truncate(text string, columns int) string {
	if columns <= 0 || textWidth(text) <= columns {
		return text
	}
	for i, r := range text {
		columns -= runeWidth(r)
		if columns < 1 {
			return text[:i] + "…"
		}
	}
	return text
}

// Span writes a duration in at most two units.
func Span(d time.Duration) string {
	const day = 24 * time.Hour
	d = max(d, 0).Round(time.Second)
	switch {
	case d < time.Minute:
		return d.String()
	case d < time.Hour:
		return fmt.Sprintf("%dm%02ds", d/time.Minute, d%time.Minute/time.Second)
	case d < day:
		return fmt.Sprintf("%dh%02dm", d/time.Hour, d%time.Hour/time.Minute)
	}
	return fmt.Sprintf("%dd%02dh", d/day, d%day/time.Hour)
}

// Count writes a number and its noun, which takes an s unless the number is 1.
func Count[N int | int32 | int64](n N, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprintf("%d %s", n, noun)
}
