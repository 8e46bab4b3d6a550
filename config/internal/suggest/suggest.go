// Package suggest finds the word that someone meant to type.
package suggest

import (
	"strings"

	"github.com/agnivade/levenshtein"
)

var separators = strings.NewReplacer("_", "", "-", "", ".", "", " ", "")

// Distance says how far typed is from word, ignoring case and separators, and whether
// that is near enough to be a typing mistake.
func Distance(typed, word string) (distance int, near bool) {
	typed, word = separators.Replace(strings.ToLower(typed)), separators.Replace(strings.ToLower(word))
	limit := max(1, min(3, len(word)/3))
	switch {
	case swapped(typed, word):
		return 1, true
	case len(typed) <= len(word)+limit:
		if distance := levenshtein.ComputeDistance(typed, word); distance <= limit {
			return distance, true
		}
	}
	// A longer or shorter form, such as timeout_ms or attempts, ranks below any misspelling.
	const partial = 4
	return partial, min(len(typed), len(word)) >= 4 && (strings.Contains(typed, word) || strings.Contains(word, typed))
}

// swapped reports whether exchanging two neighbours turns a into b, which Levenshtein counts as two edits.
func swapped(a, b string) bool {
	if len(a) != len(b) {
		return false
	}
	for i := range len(a) - 1 {
		if a[i] != b[i] {
			return a[i] == b[i+1] && a[i+1] == b[i] && a[i+2:] == b[i+2:]
		}
	}
	return false
}

// Closest returns the word nearest to typed, if any is near.
func Closest[T ~string](typed string, words []T) (closest T, found bool) {
	least := 0
	for _, word := range words {
		if distance, near := Distance(typed, string(word)); near && (!found || distance < least) {
			closest, least, found = word, distance, true
		}
	}
	return closest, found
}
