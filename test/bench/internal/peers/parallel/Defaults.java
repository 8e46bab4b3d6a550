import io.confluent.parallelconsumer.ParallelConsumerOptions;
import io.confluent.parallelconsumer.ParallelStreamProcessor;
import java.util.List;
import org.apache.kafka.clients.consumer.KafkaConsumer;

/** Confluent's Parallel Consumer at its defaults: 16 threads in key order, and a retry every second for ever. */
public final class Defaults {
    public static void main(String[] args) {
        Job.serve(Defaults::start);
    }

    private static AutoCloseable start(Job job) {
        var poster = new Poster(job);
        var processor = ParallelStreamProcessor.createEosStreamProcessor(ParallelConsumerOptions.<String, byte[]>builder()
                .consumer(new KafkaConsumer<>(poster.consumerSettings()))
                .build());
        processor.subscribe(List.of(job.topic()));
        processor.poll(polled -> {
            if (!poster.post(polled.getSingleConsumerRecord())) {
                throw new IllegalStateException("not accepted");
            }
        });
        return () -> {
            processor.closeDontDrainFirst();
            poster.close();
        };
    }
}
