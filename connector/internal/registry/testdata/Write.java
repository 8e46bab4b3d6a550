import com.fasterxml.jackson.databind.ObjectMapper;
import com.google.protobuf.*;
import io.apicurio.registry.serde.avro.*;
import io.apicurio.registry.serde.jsonschema.*;
import io.apicurio.registry.serde.protobuf.*;
import io.apicurio.registry.rest.client.*;
import java.io.*;
import java.nio.ByteBuffer;
import java.util.*;
import org.apache.avro.Schema;
import org.apache.avro.generic.*;
import org.apache.avro.io.*;
import org.apache.kafka.common.header.internals.RecordHeaders;
import org.apache.kafka.common.serialization.*;

/** Prints records from Apicurio's serializers and from Avro's own library, one a line. See README.md. */
public class Write {
  static final ObjectMapper JSON = new ObjectMapper();
  static String registry;
  static int topics;

  public static void main(String[] args) throws Exception {
    registry = args[0] + "/apis/registry/v2";
    apicurio();
    library();
    System.exit(0);
  }

  static void apicurio() throws Exception {
    Schema order = parse("{'type':'record','name':'shop.Order','fields':[{'name':'id','type':'long'},"
        + "{'name':'by','type':['null',{'type':'record','name':'Customer','fields':[{'name':'tier','type':{'type':'enum','name':'Tier','symbols':['NONE','GOLD']}}]}]},"
        + "{'name':'sum','type':{'type':'bytes','logicalType':'decimal','precision':9,'scale':2}},"
        + "{'name':'at','type':['null',{'type':'long','logicalType':'timestamp-millis'}]}]}");
    Object value = datum(order, "{'id':0,'by':{'shop.Customer':{'tier':'GOLD'}},'sum':'\\u0002\\u009a','at':{'long':1}}");
    String want = "{'at':'1970-01-01T00:00:00.001Z','by':{'tier':'GOLD'},'id':0,'sum':6.66}";
    String noHeaders = "headers.enabled=false", content = "use-id=contentId", four = "as-confluent=true";
    // Each topic gives the same content a new global ID, so that the two kinds of ID differ.
    avro("a global ID in a header", value, want, "");
    avro("a key", value, want, "", "key=true");
    avro("a content ID in a header", value, want, "", content);
    avro("an 8-byte global ID", value, want, "", noHeaders);
    avro("an 8-byte content ID", value, want, "apicurio_content_id", noHeaders, content);
    avro("a 4-byte global ID", value, want, "apicurio_global_id", noHeaders, four);
    avro("a 4-byte content ID", value, want, "", noHeaders, four, content);
    avro("Avro's JSON encoding", value, want, "", "avro.encoding=JSON");
    avro("references", value, want, "", "dereference-schema=false", "artifact.group-id=shop");
    Schema money = parse("{'type':'bytes','logicalType':'decimal','precision':9,'scale':2}");
    avro("a top-level decimal", new NonRecordContainer<>(money, ByteBuffer.wrap(new byte[] {2, (byte) 0x9a})), "6.66", "");
    avro("top-level bytes", new NonRecordContainer<>(parse("'bytes'"), ByteBuffer.wrap(new byte[] {-1})), "'/w=='", "", noHeaders);

    DescriptorProtos.FileDescriptorProto file = TextFormat.parse("name: 'shop.proto' package: 'shop' syntax: 'proto3' dependency: 'google/protobuf/timestamp.proto'"
        + " message_type { name: 'Created' field { name: 'id' number: 1 type: TYPE_INT32 } }"
        + " message_type { name: 'Deleted' field { name: 'gone' number: 1 type: TYPE_INT32 }"
        + " field { name: 'at' number: 2 type: TYPE_MESSAGE type_name: '.google.protobuf.Timestamp' } }", DescriptorProtos.FileDescriptorProto.class);
    Descriptors.Descriptor deleted = Descriptors.FileDescriptor.buildFrom(file, new Descriptors.FileDescriptor[] {TimestampProto.getDescriptor()})
        .findMessageTypeByName("Deleted");
    Message message = DynamicMessage.newBuilder(deleted).setField(deleted.findFieldByName("gone"), 7).build();
    protobuf("Protobuf named in a header", message, "{'gone':7}", "");
    protobuf("Protobuf named in the payload", message, "{'gone':7}", "", noHeaders);
    protobuf("Protobuf after a 4-byte ID", message, "{'gone':7}", "apicurio_content_id", noHeaders, four, content);
    protobuf("the same, taken for Confluent's", message, "invalid: schema_registry.wire_format", "", noHeaders, four, content);

    RegistryClient client = RegistryClientFactory.create(registry);
    client.updateArtifact("default", "java0-value", stream("{'type':'record','name':'Newer','fields':[]}")); // the first record's is now an old version
    client.createArtifact("default", "text", "JSON", stream("{'type':'string'}"));
    write("a JSON Schema that reads like Avro", new JsonSchemaKafkaSerializer<>(), new JsonSchemaKafkaDeserializer<>(), "ann", "'ann'", "",
        "auto-register=false", "find-latest=true", "artifact.artifact-id=text");
  }

  static void library() throws Exception {
    String decimal = "{'type':'bytes','logicalType':'decimal',";
    field("a negative scale", decimal + "'precision':64,'scale':-2,'connect.parameters':{'scale':'-2'}}", "'\\u0001'", "'AQ=='");
    field("a scale above the precision", decimal + "'precision':1,'scale':2}", "'\\u0001'", "'AQ=='");
    field("no precision", decimal + "'scale':2}", "'\\u0001'", "'AQ=='");
    field("a quoted scale", decimal + "'precision':4,'scale':'2'}", "'\\u0001'", "'AQ=='");
    field("a fractional scale", decimal + "'precision':4,'scale':2.0}", "'\\u0001'", "0.01"); // Java leaves the bytes, but the meaning is plain
    field("a vast precision", decimal + "'precision':2147483647,'scale':2}", "'\\u0001'", "0.01");
    field("a decimal too large for its fixed", "{'type':'fixed','name':'F','size':1,'logicalType':'decimal','precision':3,'scale':1}", "'\\u0001'", "'AQ=='");
    field("a decimal on a string", "{'type':'string','logicalType':'decimal','precision':4}", "'1'", "'1'");
    field("a date on a long", "{'type':'long','logicalType':'date'}", "1", "1");
    field("a UUID of one byte", "{'type':'fixed','name':'F','size':1,'logicalType':'uuid'}", "'\\u0001'", "'AQ=='");
    field("a logical type that is no string", "{'type':'int','logicalType':5}", "1", "1");
    field("a logical type on the field", "'long','logicalType':'timestamp-millis'", "1", "1");
    field("a logical type on a union's field", "['null','int'],'logicalType':'date'", "{'int':1}", "1");
    field("a decimal on the field", "'bytes','logicalType':'decimal','precision':4,'scale':2", "'\\u0001'", "'AQ=='");
    field("an order in capitals, and odd aliases", "'int','order':'DESCENDING','aliases':['a-b','f'],'doc':5", "1", "1");
    field("properties with reserved names", "{'type':'int','name':'n','size':'big','items':'x','fields':[1],'symbols':{}},'size':[],'namespace':1", "1", "1");
    field("a comment", "/* the count */ 'int'", "1", "1");
    field("an error type", "{'type':'error','name':'E','fields':[]}", "{}", "{}");
    field("a fixed of no size", "{'type':'fixed','name':'F','size':0}", "''", "''");
    field("an enum with no symbols, and a union with no branches", "['null',{'type':'enum','name':'E','symbols':[]},{'type':'array','items':[]}]", "null", "null");
    field("names beyond ASCII", "{'type':'enum','name':'Gr\\u00f6\\u00dfe','symbols':['\\u00e9']}", "'\\u00e9'", "'\u00e9'");
    field("a type named like a keyword", "{'type':'record','name':'map','fields':[{'name':'next','type':['null','map']}]}", "{'next':null}", "{'next':null}");
    String e = "{'type':'enum','name':'E','symbols':['A']}";
    pair("a name in an object", e, "{'type':'E','logicalType':'date'}");
    pair("a name before its definition", "'E'", e);
    pair("a definition given twice", e, e);
    pair("a name with no namespace, used inside one", "{'type':'enum','name':'E','namespace':'','symbols':['A']}", "'E'");
  }

  static void field(String name, String type, String value, String want) throws Exception {
    plain(name, "{'name':'f','type':" + type + "}", "{'f':" + value + "}", "{'f':" + want + "}");
  }

  static void pair(String name, String a, String b) throws Exception {
    plain(name, "{'name':'a','type':" + a + "},{'name':'b','type':" + b + "}", "{'a':'A','b':'A'}", "{'a':'A','b':'A'}");
  }

  /** Writes with Avro's library, and reads back with its conversions for logical types. */
  static void plain(String name, String fields, String value, String want) throws Exception {
    String text = "{'type':'record','name':'R','namespace':'n','fields':[" + fields + "]}";
    Schema schema = parse(text);
    ByteArrayOutputStream out = new ByteArrayOutputStream();
    new GenericDatumWriter<>(schema).write(datum(schema, value), EncoderFactory.get().directBinaryEncoder(out, null));
    GenericData converting = new GenericData();
    converting.addLogicalTypeConversion(new org.apache.avro.Conversions.DecimalConversion());
    converting.addLogicalTypeConversion(new org.apache.avro.data.TimeConversions.DateConversion());
    converting.addLogicalTypeConversion(new org.apache.avro.data.TimeConversions.TimestampMillisConversion());
    Object read = new GenericDatumReader<>(schema, schema, converting).read(null, DecoderFactory.get().binaryDecoder(out.toByteArray(), null));
    print(Map.of("name", name, "schema", quoted(text), "data", out.toByteArray(), "read", read.toString(), "want", quoted(want)));
  }

  static void avro(String name, Object value, String want, String format, String... settings) throws Exception {
    write(name, new AvroKafkaSerializer<>(), new AvroKafkaDeserializer<>(), value, want, format, settings);
  }

  static void protobuf(String name, Message value, String want, String format, String... settings) throws Exception {
    List<String> all = new ArrayList<>(List.of(settings));
    all.add("deserializer.value.return-class=" + DynamicMessage.class.getName());
    write(name, new ProtobufKafkaSerializer<>(), new ProtobufKafkaDeserializer<>(), value, want, format, all.toArray(new String[0]));
  }

  static <T> void write(String name, Serializer<T> writer, Deserializer<?> reader, T value, String want, String format, String... settings) throws Exception {
    Map<String, Object> config = new HashMap<>(Map.of("apicurio.registry.url", registry, "apicurio.registry.auto-register", "true"));
    for (String setting : settings) {
      config.put("apicurio.registry." + setting.split("=")[0], setting.split("=")[1]);
    }
    boolean key = config.containsKey("apicurio.registry.key");
    writer.configure(config, key);
    reader.configure(config, key);
    String topic = "java" + topics++;
    RecordHeaders headers = new RecordHeaders();
    byte[] data = writer.serialize(topic, headers, value);
    List<Object> written = new ArrayList<>();
    headers.forEach(header -> written.add(new TreeMap<>(Map.of("key", header.key(), "value", header.value()))));
    print(Map.of("name", name, "topic", topic, "part", key ? "key" : "value", "wireFormat", format, "headers", written, "data", data,
        "read", reader.deserialize(topic, headers, data).toString(), "want", quoted(want)));
  }

  static void print(Map<String, Object> record) throws Exception {
    System.out.write(JSON.writeValueAsBytes(new TreeMap<>(record)));
    System.out.println();
  }

  static Object datum(Schema schema, String json) throws Exception {
    return new GenericDatumReader<>(schema, schema, new GenericData()).read(null, DecoderFactory.get().jsonDecoder(schema, quoted(json)));
  }

  static Schema parse(String text) { return new Schema.Parser().parse(quoted(text)); }

  static InputStream stream(String text) { return new ByteArrayInputStream(quoted(text).getBytes()); }

  static String quoted(String text) { return text.replace('\'', '"'); }
}
