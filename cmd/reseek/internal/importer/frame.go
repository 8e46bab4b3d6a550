package importer

import (
	"regexp"
	"slices"
	"strings"
)

// framing is what the connector put around and between the values of a request.
type framing struct {
	prefix, separator, suffix string
	sizeKey                   string
	from                      []string
}

func (f framing) isArray() bool {
	return strings.TrimSpace(f.prefix) == "[" && strings.TrimSpace(f.suffix) == "]"
}

func (d *draft) carryFrame(f framing) {
	if !isFromProvider(d.text(f.sizeKey)) && d.readNumber(f.sizeKey, 1) == 1 {
		d.carrySingleFrame(f)
	} else {
		d.carryBatchFrame(f)
	}
}

// carrySingleFrame puts the frame around each value in the mapping, since reseek uses batch frames only if max_records is above 1.
func (d *draft) carrySingleFrame(f framing) {
	b := &d.body
	from := slices.Concat(f.from, []string{f.sizeKey})
	switch {
	case f.prefix+f.suffix == "":
		d.noteIfGiven(notNeeded, "Each record goes alone.", from...)
	case f.isArray():
		b.wrapper = "[.]"
		b.wrapsJSON = true
		b.wrapperFor = from
		d.note(differs, "Each value still goes as an array of one, but compact and with its keys sorted. One that is not JSON is invalid.", from...)
	case looksSecret(f.prefix), looksSecret(f.suffix):
		d.addBlockingStep("prefix_and_suffix", "The text around each value may hold a credential, and is not printed.", from)
	case b.quoted && d.formatOf(valueConverter).isJSON():
		b.wrapper = jqString(f.prefix) + " + tojson + " + jqString(f.suffix)
		b.wrapperFor = from
	default:
		b.wrapper = jqString(f.prefix) + " + tostring + " + jqString(f.suffix)
		b.wrapperFor = from
	}
}

func (d *draft) carryBatchFrame(f framing) {
	const maxRecords = 100_000
	d.carryNumber("http.batch.max_records", f.sizeKey, "", 2, maxRecords)
	d.set("http.batch.in_order", "true")
	d.set("http.batch.mix_partitions", "true")
	d.note(differs, "A batch holds up to 1MiB of one topic's values, and waits 50ms to fill. "+
		"One that fails is halved until the bad record stands alone.", f.sizeKey)

	if escapedSpace.MatchString(f.separator) {
		f.separator = unescapeSpace.Replace(f.separator)
		d.note(differs, `A separator written as \n, \r or \t is taken for that character.`, f.from...)
	}
	d.body.jsonItems = d.hasJSONItems(f)
	if f.separator == "" && d.body.jsonItems {
		f.separator = "\n"
		d.note(differs, "There is a line break between two values, where there was nothing.", f.from...)
	}
	format := "lines"
	own := framing{separator: "\n", suffix: "\n"} // the frame that format has by default
	switch {
	case !d.body.jsonItems:
		d.note(differs, "A value that is null, blank, or holds the separator or the suffix is invalid, since it would break the frame. "+
			"If the values are JSON, set http.batch.format: ndjson, which puts each on one line.", f.from...)
	case f.breaksLines():
		format = "ndjson"
	default:
		format = "json_array"
		own = framing{prefix: "[", separator: ",", suffix: "]"}
	}
	if d.body.jsonItems {
		d.note(differs, "Each item of a batch must be JSON, and one that is a string has its quotes. Any other value is invalid.", f.from...)
	}
	d.set("http.batch.format", format, f.from...)
	if f.prefix == own.prefix && f.separator == own.separator && f.suffix == own.suffix {
		return
	}
	d.carryFrameText("prefix", f.prefix)
	d.carryFrameText("separator", f.separator)
	d.carryFrameText("suffix", f.suffix)
}

var (
	escapedSpace  = regexp.MustCompile(`^(\\[nrt])+$`)
	unescapeSpace = strings.NewReplacer(`\n`, "\n", `\r`, "\r", `\t`, "\t")
)

func (f framing) breaksLines() bool {
	return f.separator != "" && strings.Trim(f.separator, "\r\n") == ""
}

// hasJSONItems reports whether a batch's items are JSON. If the converter does not say, the frame and the Content-Type
// decide. It matters because an item of plain text may not contain the separator, and most JSON contains a comma.
func (d *draft) hasJSONItems(f framing) bool {
	if d.formatOf(valueConverter).isJSON() || d.chain.makesJSON() || d.body.quoted {
		return true
	}
	saysJSON := slices.ContainsFunc(d.entries, func(e entry) bool {
		return e.key() == "content_type" && strings.Contains(strings.ToLower(e.value), "json")
	})
	return !f.breaksLines() && (saysJSON || strings.HasSuffix(strings.TrimSpace(f.prefix), "["))
}

// carryFrameText carries over a batch's prefix, separator or suffix. If it cannot, it adds a marker, since the config would
// load with the setting left empty.
func (d *draft) carryFrameText(part, text string) {
	path, keys := "http.batch."+part, []string{"batch." + part}
	remedy := " Set " + path + ", and then put a dot in place of this name."
	switch {
	case looksSecret(text):
		d.addBlockingStep("batch_"+part, "This may hold a credential, and is not printed."+remedy, keys)
	case text != "":
		d.set(path, text)
	case part == "separator":
		d.addBlockingStep("batch_"+part, "reseek cannot join values with nothing between them."+remedy, keys)
	}
}
