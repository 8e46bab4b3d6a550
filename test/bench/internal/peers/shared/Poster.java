import java.io.IOException;
import java.net.URI;
import java.util.Map;
import org.apache.hc.client5.http.classic.methods.HttpPost;
import org.apache.hc.client5.http.impl.classic.CloseableHttpClient;
import org.apache.hc.client5.http.impl.classic.HttpClients;
import org.apache.hc.client5.http.impl.io.PoolingHttpClientConnectionManagerBuilder;
import org.apache.hc.core5.http.HttpResponse;
import org.apache.hc.core5.http.io.entity.ByteArrayEntity;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;
import org.apache.kafka.common.serialization.StringDeserializer;

/** The HTTP half of the peers that have none of their own: Apache HttpClient at its leanest. */
final class Poster implements AutoCloseable {
    private final Job job;
    private final URI url;
    private final CloseableHttpClient client;

    Poster(Job job) {
        this.job = job;
        url = URI.create(job.url());
        client = HttpClients.createMinimal(PoolingHttpClientConnectionManagerBuilder.create()
                .setMaxConnPerRoute(job.concurrency()).setMaxConnTotal(job.concurrency()).build());
    }

    /** The settings of a consumer whose records can be posted. */
    Map<String, Object> consumerSettings() {
        return Map.of("bootstrap.servers", job.brokers(), "group.id", job.name(),
                "auto.offset.reset", "earliest", "enable.auto.commit", "false",
                "key.deserializer", StringDeserializer.class, "value.deserializer", ByteArrayDeserializer.class);
    }

    /** Reports whether the target accepted the record. */
    boolean post(ConsumerRecord<String, byte[]> record) {
        var request = new HttpPost(url);
        job.headers(record.partition(), record.offset(), record.timestamp(), record.key(), request::addHeader);
        request.setEntity(new ByteArrayEntity(record.value(), null));
        try {
            return client.execute(request, HttpResponse::getCode) / 100 == 2;
        } catch (IOException e) {
            return false;
        }
    }

    @Override
    public void close() throws IOException {
        client.close();
    }
}
