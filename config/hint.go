package config

import (
	"regexp"
	"slices"
	"strings"

	"reseek/config/internal/suggest"
)

// suggestPath returns the path that the user probably meant by an unknown key, or nil if no key is close. The key was
// typed in section, whose path with the user's names in it is at.
func (l *level) suggestPath(section *level, at []string, typed string) []string {
	var best *level
	var bestRank []int
	for _, candidate := range l.descendants() {
		shared := sharedLevels(candidate.path, section.path)
		if candidate.path[0] == defaultsKey && len(candidate.path) > 1 && shared == 0 {
			continue // a misplaced connector's setting more likely belongs to one connector than to defaults
		}
		below := strings.Join(candidate.path[shared:], ".")
		// The second spelling catches levels run together, as in http_url.
		for _, spelling := range []string{candidate.key(), below} {
			distance, near := suggest.Distance(typed, spelling)
			sibling := shared == len(section.path) && len(candidate.path) == shared+1
			// A weak resemblance is enough only for a key of the same section.
			if !near || candidate.key() == anyName || distance > 2 && !sibling {
				continue
			}
			// The lowest rank wins: the closest spelling, then a sibling or a required key, then the nearest section.
			rank := []int{distance, 1, -shared, len(candidate.path)}
			if sibling || candidate.setting != nil && candidate.setting.fallback == required {
				rank[1] = 0
			}
			if best == nil || slices.Compare(rank, bestRank) < 0 {
				best, bestRank = candidate, rank
			}
		}
	}
	if best == nil {
		return nil
	}
	shared := sharedLevels(best.path, section.path)
	return extend(at[:shared], best.path[shared:]...)
}

func sharedLevels(a, b []string) int {
	n := 0
	for n < min(len(a), len(b)) && a[n] == b[n] {
		n++
	}
	return n
}

// withUnderscoresFixed returns the path that a variable would name if it had _ and __ in the right places, or nil. The
// name comes without its prefix.
func (l *level) withUnderscoresFixed(name string) []string {
	var best []string
	bestLength := 0
	for _, candidate := range l.descendants() {
		pattern := strings.Join(candidate.path, "_")
		if candidate.setting == nil || len(pattern) <= bestLength {
			continue
		}
		loose := strings.NewReplacer("_", "[_.-]+", anyName, "([^_]+(?:_[^_]+)*?)").Replace(pattern)
		match := regexp.MustCompile("(?i)^_*" + loose + "$").FindStringSubmatch(name)
		if match == nil {
			continue
		}
		best, bestLength = slices.Clone(candidate.path), len(pattern)
		for _, chosen := range match[1:] {
			best[slices.Index(best, anyName)] = chosen
		}
	}
	return best
}
