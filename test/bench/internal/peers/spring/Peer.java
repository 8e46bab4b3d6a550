import java.util.Map;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.common.serialization.ByteArraySerializer;
import org.apache.kafka.common.serialization.StringSerializer;
import org.springframework.context.annotation.AnnotationConfigApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.kafka.annotation.EnableKafka;
import org.springframework.kafka.annotation.KafkaListener;
import org.springframework.kafka.config.ConcurrentKafkaListenerContainerFactory;
import org.springframework.kafka.core.DefaultKafkaConsumerFactory;
import org.springframework.kafka.core.DefaultKafkaProducerFactory;
import org.springframework.kafka.core.KafkaAdmin;
import org.springframework.kafka.core.KafkaTemplate;
import org.springframework.kafka.retrytopic.RetryTopicConfiguration;
import org.springframework.kafka.retrytopic.RetryTopicConfigurationBuilder;
import org.springframework.kafka.retrytopic.RetryTopicConfigurationSupport;
import org.springframework.scheduling.concurrent.ThreadPoolTaskScheduler;

/** Spring for Apache Kafka, with non-blocking retries through retry topics. */
@EnableKafka
@Configuration(proxyBeanMethods = false)
public class Peer extends RetryTopicConfigurationSupport {
    public static void main(String[] args) {
        Job.serve(job -> {
            var context = new AnnotationConfigApplicationContext();
            context.registerBean("job", Job.class, () -> job);
            context.register(Peer.class, Poster.class, Listener.class);
            context.refresh();
            return context;
        });
    }

    public static class Listener {
        private final Poster poster;

        Listener(Poster poster) {
            this.poster = poster;
        }

        @KafkaListener(topics = "#{job.topic()}", groupId = "#{job.name()}", concurrency = "#{job.partitions()}")
        public void deliver(ConsumerRecord<String, byte[]> record) {
            if (!poster.post(record)) {
                throw new IllegalStateException("not accepted");
            }
        }
    }

    /** By default, each failure makes the consumer fetch again all that it had polled. */
    @Override
    protected void configureCustomizers(CustomizersConfigurer customizers) {
        customizers.customizeErrorHandler(handler -> handler.setSeekAfterError(false));
    }

    @Bean
    ConcurrentKafkaListenerContainerFactory<String, byte[]> kafkaListenerContainerFactory(Job job, Poster poster) {
        var factory = new ConcurrentKafkaListenerContainerFactory<String, byte[]>();
        factory.setConsumerFactory(new DefaultKafkaConsumerFactory<>(poster.consumerSettings()));
        factory.getContainerProperties().setStopImmediate(true);
        // A retry that has come due waits for the poll under way, which takes 5 s by default.
        factory.getContainerProperties().setPollTimeout(job.backoffMillis());
        return factory;
    }

    @Bean
    DefaultKafkaProducerFactory<String, byte[]> producers(Job job) {
        return new DefaultKafkaProducerFactory<>(Map.of("bootstrap.servers", job.brokers(), "linger.ms", 0),
                new StringSerializer(), new ByteArraySerializer());
    }

    @Bean
    RetryTopicConfiguration retries(Job job, DefaultKafkaProducerFactory<String, byte[]> producers) {
        return RetryTopicConfigurationBuilder.newInstance()
                .maxAttempts(Job.RETRIES + 1).fixedBackOff(job.backoffMillis()).concurrency(1)
                .retryTopicSuffix("-" + job.name() + "-retry").dltSuffix("-" + job.name() + "-dlt")
                .autoCreateTopicsWith(job.partitions(), (short) 1).autoStartDltHandler(false)
                .create(new KafkaTemplate<>(producers));
    }

    @Bean
    KafkaAdmin admin(Job job) {
        return new KafkaAdmin(Map.of("bootstrap.servers", job.brokers()));
    }

    @Bean
    ThreadPoolTaskScheduler scheduler() {
        return new ThreadPoolTaskScheduler();
    }
}
