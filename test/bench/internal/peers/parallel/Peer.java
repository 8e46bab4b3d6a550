import io.confluent.parallelconsumer.PCRetriableException;
import io.confluent.parallelconsumer.ParallelConsumerOptions;
import io.confluent.parallelconsumer.ParallelStreamProcessor;
import java.time.Duration;
import java.util.List;
import org.apache.kafka.clients.consumer.KafkaConsumer;

/** Confluent's Parallel Consumer, in key order. */
public final class Peer {
    public static void main(String[] args) {
        Job.serve(Peer::start);
    }

    private static AutoCloseable start(Job job) {
        var poster = new Poster(job);
        var processor = ParallelStreamProcessor.createEosStreamProcessor(ParallelConsumerOptions.<String, byte[]>builder()
                .consumer(new KafkaConsumer<>(poster.consumerSettings()))
                .ordering(ParallelConsumerOptions.ProcessingOrder.KEY)
                .maxConcurrency(job.concurrency())
                .messageBufferSize(5000)
                .retryDelayProvider(record -> Duration.ofMillis(job.backoffMillis()))
                .build());
        processor.subscribe(List.of(job.topic()));
        processor.poll(polled -> {
            if (!poster.post(polled.getSingleConsumerRecord())) {
                throw new PCRetriableException("not accepted");
            }
        });
        return () -> {
            processor.closeDontDrainFirst();
            poster.close();
        };
    }
}
