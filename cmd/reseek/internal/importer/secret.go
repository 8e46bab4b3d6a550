package importer

import (
	"regexp"
	"slices"
	"strings"
)

// provided describes a value that Connect fetched from elsewhere.
const provided = "the value that the config provider gave"

var (
	providerReference = regexp.MustCompile(`\$\{[^}]*:`)

	secretName   = regexp.MustCompile(`(?i)auth|key|token|secret|pass|pwd|cookie|session|sig|credential|jwt|bearer|hmac|private|license|access|code|^(k|t|p|pw|pin|sas|otp|appid)$`)
	secretScheme = regexp.MustCompile(`(?i)^(bearer|basic|digest|token|apikey|splunk) |://[^/]*@|[[:xdigit:]]{8}-[[:xdigit:]]{4}-`)
	assignment   = regexp.MustCompile(`([\w-]+)["' ]*[:=]`)
	word         = regexp.MustCompile(`[A-Za-z0-9]+`)
	// A webhook's address is often its only credential, in parts too short to look like one.
	webhook = regexp.MustCompile(`(?i)hook[^/]*(/[^/?]+){3}`)

	settingName = regexp.MustCompile(`^[A-Za-z_-]{1,30}\d?(\.[\w-]{1,40})+$|^(name|topics|headers|transforms|predicates)$`)
	plainName   = regexp.MustCompile(`^[A-Za-z_-]{1,30}$`)
	className   = regexp.MustCompile(`^([a-z]\w*\.)*[A-Z][\w$]*$`)
)

func isProvided(value string) bool { return providerReference.MatchString(value) }

// looksSecret reports whether text, wherever it stands, may hold a credential. It errs towards yes.
func looksSecret(text string) bool {
	const longWord, mixedWord = 16, 8
	for _, match := range assignment.FindAllStringSubmatch(text, -1) {
		if secretName.MatchString(match[1]) {
			return true
		}
	}
	return isProvided(text) || secretScheme.MatchString(text) || slices.ContainsFunc(word.FindAllString(text, -1), func(w string) bool {
		return len(w) >= longWord || len(w) >= mixedWord && strings.ContainsAny(w, "0123456789")
	})
}

// secretURL reports whether a URL may hold a credential. A placeholder is none, so ?key=${key} is safe.
func secretURL(address string) bool {
	if isProvided(address) {
		return true
	}
	address = placeholder.ReplaceAllString(address, "")
	_, rest, _ := strings.Cut(address, "://")
	path, query, _ := strings.Cut(rest[strings.IndexAny(rest+"/", "/?"):], "?")
	for parameter := range strings.SplitSeq(query, "&") {
		name, value, paired := strings.Cut(parameter, "=")
		if !paired && name != "" || value != "" && secretName.MatchString(name) || looksSecret(value) {
			return true
		}
	}
	return strings.Contains(address, "@") || looksSecret(path) || webhook.MatchString(rest)
}

// shownKey hides a key that does not look like one: in .properties, a line of a secret that lost its \ becomes a key.
func shownKey(key, value string) string {
	if settingName.MatchString(key) || plainName.MatchString(key) && strings.Trim(value, "=") != "" {
		return key
	}
	return "(a line that names no setting)"
}
