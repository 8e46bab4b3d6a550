import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.net.URLEncoder;
import java.nio.charset.StandardCharsets;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.HexFormat;
import java.util.function.BiConsumer;

/** One run of a peer. The JVM outlives it, and so stays warm. */
public record Job(String name, String brokers, String topic, String url, String deadLetterTopic,
        int partitions, int concurrency, long backoffMillis) {
    static final int RETRIES = 5;

    interface Sink {
        AutoCloseable start(Job job) throws Exception;
    }

    /** Reads lines that in turn start a job and stop it, and answers each with "ok". */
    static void serve(Sink sink) {
        try (var input = new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8))) {
            for (String line; (line = input.readLine()) != null; ) {
                String[] f = line.split(" ");
                var job = new Job(f[0], f[1], f[2], f[3], f[4],
                        Integer.parseInt(f[5]), Integer.parseInt(f[6]), Long.parseLong(f[7]));
                try (var running = sink.start(job)) {
                    System.out.println("ok");
                    input.readLine();
                }
                System.out.println("ok");
            }
        } catch (Throwable failure) {
            failure.printStackTrace();
            System.exit(1);
        }
        System.exit(0);
    }

    /** Sets the headers that reseek would send. */
    void headers(int partition, long offset, long timestamp, String key, BiConsumer<String, String> set) {
        set.accept("Content-Type", "application/json");
        set.accept("Kafka-Topic", topic);
        set.accept("Kafka-Partition", Integer.toString(partition));
        set.accept("Kafka-Offset", Long.toString(offset));
        set.accept("Kafka-Timestamp", Long.toString(timestamp));
        set.accept("Kafka-Key", URLEncoder.encode(key, StandardCharsets.UTF_8));
        set.accept("Reseek-Attempt", "1");
        byte[] identity = (name + '/' + topic + '/' + partition + '/' + offset).getBytes(StandardCharsets.UTF_8);
        set.accept("Idempotency-Key", HexFormat.of().formatHex(SHA_256.get().digest(identity), 0, 16));
    }

    private static final ThreadLocal<MessageDigest> SHA_256 = ThreadLocal.withInitial(() -> {
        try {
            return MessageDigest.getInstance("SHA-256");
        } catch (NoSuchAlgorithmException e) {
            throw new IllegalStateException(e);
        }
    });
}
