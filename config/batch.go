package config

import (
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"

	"reseek/config/internal/parse"
)

// Batch says how many records share a request, or a write to a Kafka target.
type Batch struct {
	MaxRecords int
	MaxBytes   int64         // of the values as Kafka holds them; a larger record goes alone
	Wait       time.Duration // how long a record waits for others
	Format     BatchFormat
	Envelope   bool   // each item carries its record's metadata
	Results    string // a jq expression that finds each item's result in the answer

	// If any of these is set, they replace the framing that Format gives. An empty Separator still means the format's separator.
	Prefix, Separator, Suffix string

	InOrder       bool // a batch may hold several records of one key
	MixPartitions bool // a batch may hold records of several partitions of one topic
}

// On reports whether every request is a batch.
func (b *Batch) On() bool { return b.MaxRecords > 1 }

// BatchFormat says how a batch's values are framed.
type BatchFormat string

// The values of http.batch.format.
const (
	JSONArray BatchFormat = "json_array"
	NDJSON    BatchFormat = "ndjson"
	Lines     BatchFormat = "lines"
)

// contentTypes are the defaults of the formats that are not JSON.
var contentTypes = map[BatchFormat]string{NDJSON: "application/x-ndjson", Lines: "text/plain; charset=utf-8"}

func (b *Batch) settings() []setting {
	return slices.Concat([]setting{
		scalar("max_records", "1", &b.MaxRecords, parse.Int(1, 100_000)).
			means("Most records in one request. Above 1, every request has the form of a [batch](batches.md), even if it holds a single record."),
		scalar("max_bytes", "1MiB", &b.MaxBytes, parse.Size(1)).
			means("Largest total size of a batch's values, as Kafka holds them. A larger record is sent alone."),
		scalar("wait", "50ms", &b.Wait, parse.Duration(time.Millisecond, time.Hour)).
			means("How long a record waits for its batch to fill."),
	}, b.sharedSettings(), []setting{
		scalar("format", "json_array", &b.Format, parse.OneOf(JSONArray, NDJSON, Lines)).
			means("[Format](batches.md#formats) of a batch: `json_array`, `ndjson` or `lines`."),
		scalar("prefix", "", &b.Prefix, parseFrameText).untrimmed().
			means("Text before the first item, for [a frame of your own](batches.md#a-frame-of-your-own)."),
		scalar("separator", "", &b.Separator, parseFrameText).untrimmed().
			means("Text between two items."),
		scalar("suffix", "", &b.Suffix, parseFrameText).untrimmed().
			means("Text after the last item."),
		scalar("envelope", "false", &b.Envelope, parse.On).
			means("Wraps each value in an object that also has the record's ID, key, headers and idempotency key."),
		scalar("results", "", &b.Results, parse.JQ("$status")).
			means("jq expression that reads [each item's result](batches.md#results-per-item) from an answer."),
	})
}

// sharedSettings lists the batch settings that both HTTP and Kafka targets have.
func (b *Batch) sharedSettings() []setting {
	return []setting{
		scalar("in_order", "false", &b.InOrder, parse.On).
			means("Lets a batch hold [several records of one key](batches.md#filling-batches), in order."),
		scalar("mix_partitions", "false", &b.MixPartitions, parse.On).
			means("Lets a batch hold records of several partitions of one topic."),
	}
}

var (
	onlyEscapes = regexp.MustCompile(`^(\\[nrt])+$`)
	unescaper   = strings.NewReplacer(`\n`, "\n", `\r`, "\r", `\t`, "\t")
)

// parseFrameText turns text that consists only of \n, \r and \t into those characters, since a file of variables cannot
// hold a line break. It returns any other text unchanged.
func parseFrameText(text string) (string, error) {
	if onlyEscapes.MatchString(text) {
		return unescaper.Replace(text), nil
	}
	return text, nil
}

// ownFraming returns the keys of the framing settings that are in use.
func (b *Batch) ownFraming() []string {
	texts := map[string]string{"prefix": b.Prefix, "separator": b.Separator, "suffix": b.Suffix}
	maps.DeleteFunc(texts, func(_, text string) bool { return text == "" })
	return slices.Sorted(maps.Keys(texts))
}

func (l *loader) checkBatch(c *Connector) {
	h := &c.HTTP
	l.checkNeedsBatches(&h.Batch, connectorPath(c.Name, "http.batch"), "http.batch")
	l.checkNeeds(connectorPath(c.Name, "http.batch"), "results_status", "results")
}

// defaultContentType gives a batch the media type of its format, unless the user chose one.
func (l *loader) defaultContentType(c *Connector) {
	h := &c.HTTP
	contentType, differs := contentTypes[h.Batch.Format]
	if h.Batch.On() && differs && !l.isGiven(connectorPath(c.Name, "http.content_type")) {
		h.ContentType = contentType
	}
}

// checkNeedsBatches refuses the settings at path that need batches, if batches are off. shown names the section in the error.
func (l *loader) checkNeedsBatches(b *Batch, path []string, shown string) {
	if b.MaxRecords != 1 {
		return
	}
	switches := map[string]bool{"envelope": b.Envelope, "results": b.Results != "", "in_order": b.InOrder, "mix_partitions": b.MixPartitions}
	maps.DeleteFunc(switches, func(_ string, on bool) bool { return !on })
	for _, key := range append(slices.Sorted(maps.Keys(switches)), b.ownFraming()...) {
		l.problems.add(l.origin(extend(path, key)), "has no effect without batches; set %s.max_records above 1, or remove it", shown)
	}
}
