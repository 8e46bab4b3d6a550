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
	// hidden is what Confluent Cloud shows in place of a secret.
	hidden = regexp.MustCompile(`^\*{4,}$`)

	secretScheme = regexp.MustCompile(`(?i)^(bearer|basic|digest|token|apikey|splunk) |://[^/]*@|[[:xdigit:]]{8}-[[:xdigit:]]{4}-`)
	assignment   = regexp.MustCompile(`([\w-]+)["' ]*[:=]`)
	word         = regexp.MustCompile(`[A-Za-z0-9]+`)
	// wordPart is a run of digits, of capitals, or of small letters with the capital before them.
	wordPart = regexp.MustCompile(`[0-9]+|[A-Z]?[a-z]+|[A-Z]+`)

	settingName = regexp.MustCompile(`^[A-Za-z_-]{1,30}\d{0,2}(\.[\w-]{1,40})+$|^(name|topics|headers|transforms|predicates)$`)
	plainName   = regexp.MustCompile(`^[A-Za-z_-]{1,30}$`)
	className   = regexp.MustCompile(`^([a-z]\w*\.)*[A-Z][\w$]*$`)
)

func isFromProvider(value string) bool { return providerReference.MatchString(value) }

// These match a name that has been split into lower-case words, with a space between them.
var (
	secretWords = regexp.MustCompile(`token|secret|passw|passphrase|passcode|pwd|cookie|credential|jwt|bearer|hmac|signature|session|` +
		`auth($|[^o]|ori[sz])|(key|pass|sig|licen[sc]e|private)s?\b|(access|api|app|client|security) ?code|` +
		`^(x )?(access|code|k|t|p|pw|pin|sas|otp|app ?id)$`)
	innocentWords = regexp.MustCompile(`\b(partition|routing|message|record|sort|row|primary|object|cache|dedup|idempotency|project) ?key\b|\b(by|com)pass\b`)
)

// isSecretName reports whether a header, parameter or field with this name is likely to hold a credential.
func isSecretName(name string) bool {
	words := strings.ToLower(strings.Join(wordPart.FindAllString(name, -1), " "))
	// APIKey splits after the K, so the name is also read as it is.
	whole := strings.ToLower(strings.Join(word.FindAllString(name, -1), " "))
	return secretWords.MatchString(innocentWords.ReplaceAllString(words, "_")) || secretWords.MatchString(innocentWords.ReplaceAllString(whole, "_"))
}

// looksSecret reports whether text, wherever it stands, is likely to hold a credential.
func looksSecret(text string) bool {
	for _, match := range assignment.FindAllStringSubmatch(text, -1) {
		if isSecretName(match[1]) {
			return true
		}
	}
	return isFromProvider(text) || hidden.MatchString(text) || secretScheme.MatchString(text) || slices.ContainsFunc(word.FindAllString(text, -1), looksRandom)
}

var (
	version    = regexp.MustCompile(`^v\d+((alpha|beta)\d*)?$`)
	hexNumber  = regexp.MustCompile(`^[[:xdigit:]]+$`)
	digitRun   = regexp.MustCompile(`\d+`)
	wordlike   = regexp.MustCompile(`[AEIOUaeiouy][a-z]|[A-Za-z][aeiouy]|[A-Z]{5}`)
	vowel      = regexp.MustCompile(`(?i)[aeiouy]`)
	rareLetter = regexp.MustCompile(`(?i)[jqxz]`)
	consonants = regexp.MustCompile(`(?i)[b-df-hj-np-tv-xz]{6}`)
)

// looksRandom tells a generated token from words that are run together, as in receiveOrderMessage or orders2024.
func looksRandom(text string) bool {
	const (
		shortest, long  = 8, 16
		longestWord     = 24
		leastPartLength = 3    // on average; a token changes between capitals, small letters and digits more often
		mostOddities    = 2    // parts that are no words, and letters that are rare in words
		leastVowels     = 0.28 // English has about 0.4, and random letters 0.23
	)
	parts, digitRuns := wordPart.FindAllString(text, -1), len(digitRun.FindAllString(text, -1))
	isChoppy := len(text) < leastPartLength*len(parts)
	switch {
	case len(text) < shortest, version.MatchString(text):
		return false
	case len(text) < long:
		return digitRuns > 0 && len(parts) > 1 && (isChoppy || digitRuns > 1 || hexNumber.MatchString(text))
	}
	letters := len(digitRun.ReplaceAllString(text, ""))
	words := slices.DeleteFunc(slices.Clone(parts), func(part string) bool { return !wordlike.MatchString(part) })
	oddities := len(parts) - len(words) + len(rareLetter.FindAllString(text, -1))
	return isChoppy || digitRuns > 2 || oddities > mostOddities || hexNumber.MatchString(text) ||
		float64(len(vowel.FindAllString(text, -1))) < leastVowels*float64(letters) ||
		slices.ContainsFunc(parts, func(part string) bool { return len(part) >= longestWord || consonants.MatchString(part) })
}

var (
	// A password may hold a slash, so any @ after a colon counts.
	loginInURL = regexp.MustCompile(`^[^/]*@|:.*@`)
	// A webhook's address is often its only credential, in parts too short to look like one.
	webhook = regexp.MustCompile(`(?i)^hooks\.slack\.com/|hook[^?]*/\d+/[^/?]`)
	// flagParameter matches the common parameters that have no value. Any other bare parameter may be a token.
	flagParameter = regexp.MustCompile(`^(pretty|refresh|async|debug|verbose|raw|upsert|wait|wsdl)?$`)
)

// isSecretURL reports whether a URL is likely to hold a credential. A placeholder is not a credential, so ?key=${key} is safe.
func isSecretURL(address string) bool {
	if isFromProvider(address) || hidden.MatchString(address) {
		return true
	}
	address = placeholder.ReplaceAllString(address, "")
	_, rest, hasScheme := strings.Cut(address, "://")
	if !hasScheme {
		rest = address
	}
	path, query, _ := strings.Cut(percentEscape.ReplaceAllString(rest[strings.IndexAny(rest+"/", "/?"):], " "), "?")
	for parameter := range strings.SplitSeq(query, "&") {
		name, value, paired := strings.Cut(parameter, "=")
		if !paired && !flagParameter.MatchString(name) || value != "" && isSecretName(name) || looksSecret(value) {
			return true
		}
	}
	return loginInURL.MatchString(rest) || looksSecret(path) || webhook.MatchString(rest)
}

// percentEscape matches the escapes of a space and of a comma, which would join the words around them with digits.
var percentEscape = regexp.MustCompile(`%2[0Cc]`)

// shownKey hides a key that does not look like one: in .properties, a line of a secret that lost its \ becomes a key.
func shownKey(key, value string) string {
	if settingName.MatchString(key) || plainName.MatchString(key) && strings.Trim(value, "=") != "" {
		return key
	}
	return "(a line that names no setting)"
}
