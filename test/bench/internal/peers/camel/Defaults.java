import org.apache.camel.builder.RouteBuilder;
import org.apache.camel.component.kafka.KafkaConstants;
import org.apache.camel.impl.DefaultCamelContext;

/** Apache Camel at its defaults: one consumer, HttpClient's own retry, and then the record is skipped. */
public final class Defaults {
    public static void main(String[] args) {
        Job.serve(Defaults::start);
    }

    private static AutoCloseable start(Job job) throws Exception {
        var context = new DefaultCamelContext();
        context.getShutdownStrategy().setTimeout(1);
        context.addRoutes(new RouteBuilder() {
            @Override
            public void configure() {
                from("kafka:" + job.topic() + "?brokers=" + job.brokers() + "&groupId=" + job.name()
                        + "&autoOffsetReset=earliest"
                        + "&valueDeserializer=org.apache.kafka.common.serialization.ByteArrayDeserializer")
                        .onCompletion().onFailureOnly().process(exchange -> job.countGivenUp()).end()
                        .process(exchange -> {
                            var in = exchange.getIn();
                            int partition = in.getHeader(KafkaConstants.PARTITION, Integer.class);
                            long offset = in.getHeader(KafkaConstants.OFFSET, Long.class);
                            long timestamp = in.getHeader(KafkaConstants.TIMESTAMP, Long.class);
                            String key = in.getHeader(KafkaConstants.KEY, String.class);
                            in.getHeaders().clear();
                            job.headers(partition, offset, timestamp, key, in::setHeader);
                        })
                        .to(job.url() + "?httpMethod=POST");
            }
        });
        context.start();
        return context;
    }
}
