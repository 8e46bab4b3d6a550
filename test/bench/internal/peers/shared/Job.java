import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.net.URLEncoder;
import java.nio.charset.StandardCharsets;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.BiConsumer;

/** One run of a peer. The JVM outlives it, and so stays warm. */
public record Job(String name, String brokers, String topic, String url, String deadLetterTopic,
        int partitions, int concurrency, long backoffMillis) {
    static final int RETRIES = 5;
    private static final Map<String, Long> GIVEN_UP = new ConcurrentHashMap<>();

    interface Sink {
        AutoCloseable start(Job job) throws Exception;
    }

    /** Reads lines that each hold a command and a job's name. Answers "ok", and how many records that job has given up on. */
    static void serve(Sink sink) {
        var running = new HashMap<String, AutoCloseable>();
        try (var input = new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8))) {
            for (String line; (line = input.readLine()) != null; ) {
                String[] f = line.split(" ");
                String name = f[1];
                switch (f[0]) {
                    case "start" -> running.put(name, sink.start(new Job(name, f[2], f[3], f[4], f[5],
                            Integer.parseInt(f[6]), Integer.parseInt(f[7]), Long.parseLong(f[8]))));
                    case "stop" -> running.remove(name).close();
                    case "count" -> { }
                    default -> throw new IllegalArgumentException(line);
                }
                System.out.println("ok " + GIVEN_UP.getOrDefault(name, 0L));
            }
        } catch (Throwable failure) {
            failure.printStackTrace();
            System.exit(1);
        }
        System.exit(0);
    }

    /** Counts a record that the peer will not try again. */
    void countGivenUp() {
        GIVEN_UP.merge(name, 1L, Long::sum);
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
