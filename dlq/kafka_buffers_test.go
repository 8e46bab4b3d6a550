package dlq

import (
	"encoding/hex"
	"math"
	"math/rand/v2"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"

	"reseek/config"
)

// content is what a record must still hold after its batch's buffer has been used again.
type content struct {
	Key, Value []byte
	Headers    []Header
}

func TestRecordsOutliveTheBuffersThatTheyWereDecodedIn(t *testing.T) {
	t.Parallel()
	for name, codec := range map[string]kgo.CompressionCodec{
		"none": kgo.NoCompression(), "gzip": kgo.GzipCompression(), "snappy": kgo.SnappyCompression(),
		"lz4": kgo.Lz4Compression(), "zstd": kgo.ZstdCompression(),
	} {
		t.Run(name, func(t *testing.T) {
			b := newFetchBench(t, config.Kafka{}, 1, kfake.BrokerConfigs(map[string]string{"message.max.bytes": "8388608"}))
			produced := b.produceAroundPoolLimits(codec)

			var read []*Record
			for len(read) < len(produced) {
				page, err := b.cluster.Fetch(b.Context(), b.at(0, int64(len(read))), MaxPageBytes)
				b.must(err)
				for page.More() {
					records, err := page.Records()
					b.must(err)
					read = append(read, records...)
				}
			}
			var wants []Want
			for offset := range int64(len(produced)) {
				wants = append(wants, b.want(offset))
			}
			sought, err := b.Seek(b.Context(), b.source, b.topicID, wants, math.MaxInt64)
			b.must(err)

			for i, want := range produced {
				for how, got := range map[string]*Record{"read": read[i], "sought": sought[i].Record} {
					if !want.equals(got) {
						t.Fatalf("record %d, as %s, is not the one produced", i, how)
					}
				}
			}
		})
	}
}

func (c content) equals(r *Record) bool {
	return r != nil && string(r.Key) == string(c.Key) && string(r.Value) == string(c.Value) && cmp.Equal(r.Headers, c.Headers)
}

// produceAroundPoolLimits writes batches that are too small for the pools, that suit them, and that are too large.
func (b *fetchBench) produceAroundPoolLimits(codec kgo.CompressionCodec) (produced []content) {
	random := rand.NewChaCha8([32]byte{})
	text := func(size int) []byte { // which compresses to about half, or more
		raw := make([]byte, size/2)
		_, _ = random.Read(raw) // it never fails
		return hex.AppendEncode(nil, append(raw, make([]byte, size/8)...))
	}
	client := b.producer(kgo.RecordPartitioner(kgo.ManualPartitioner()), kgo.ProducerBatchCompression(codec),
		kgo.ProducerBatchMaxBytes(4*maxPooledBytes), kgo.ManualFlushing())
	for _, batch := range []struct{ records, size int }{
		{100, 1000}, {1, 100}, {1, 4 * minPooledBytes}, {50, 2000}, {1, maxPooledBytes}, {3, 100}, {200, 1000},
	} {
		var promise kgo.FirstErrPromise
		for i := range batch.records {
			c := content{Key: text(16), Value: text(batch.size)}
			if i%2 == 1 {
				c.Headers = []Header{{Key: string(text(8)), Value: text(16)}}
			}
			produced = append(produced, c)
			client.Produce(b.Context(), &kgo.Record{Key: c.Key, Value: c.Value, Headers: c.Headers}, promise.Promise())
		}
		b.must(client.Flush(b.Context()))
		b.must(promise.Err())
	}
	return produced
}
