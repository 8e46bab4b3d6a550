import org.springframework.kafka.core.DefaultKafkaConsumerFactory;
import org.springframework.kafka.listener.ContainerProperties;
import org.springframework.kafka.listener.DefaultErrorHandler;
import org.springframework.kafka.listener.KafkaMessageListenerContainer;
import org.springframework.kafka.listener.MessageListener;

/** Spring for Apache Kafka at its defaults: one consumer, ten tries with no pause, and then the record is skipped. */
public final class Defaults {
    public static void main(String[] args) {
        Job.serve(Defaults::start);
    }

    private static AutoCloseable start(Job job) {
        var poster = new Poster(job);
        MessageListener<String, byte[]> listener = record -> {
            if (!poster.post(record)) {
                throw new IllegalStateException("not accepted");
            }
        };
        var properties = new ContainerProperties(job.topic());
        properties.setMessageListener(listener);
        properties.setStopImmediate(true);
        var consumers = new DefaultKafkaConsumerFactory<String, byte[]>(poster.consumerSettings());
        var container = new KafkaMessageListenerContainer<>(consumers, properties);
        // The default handler, which counts a record where it would log it.
        container.setCommonErrorHandler(new DefaultErrorHandler((record, failure) -> job.countGivenUp()));
        container.start();
        return () -> {
            container.stop();
            poster.close();
        };
    }
}
