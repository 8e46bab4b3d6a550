"""Prints records from Confluent's Python serializers, one a line. See README.md."""
import base64, importlib, json, os, sys, tempfile, uuid

import confluent_kafka.schema_registry as sr
import grpc_tools.protoc
from confluent_kafka.schema_registry import avro, json_schema, protobuf
from confluent_kafka.serialization import SerializationContext, SerializationError
from google.protobuf import json_format, struct_pb2


class Client(sr.SchemaRegistryClient):
    """Apicurio has no GUIDs, so a schema's GUID is its ID here. The test maps it back."""

    def register_schema_full_response(self, *args, **kwargs):
        found = super().register_schema_full_response(*args, **kwargs)
        guid = str(uuid.UUID(int=found.schema_id))
        return sr.RegisteredSchema(found.subject, found.version, found.schema_id, guid, found.schema)

    def get_schema_by_guid(self, guid, fmt=None):
        return self.get_schema(uuid.UUID(guid).int, None, fmt)


def client():
    return Client({"url": sys.argv[1] + "/apis/ccompat/v7"})


BY_TOPIC = {"subject.name.strategy.type": "TOPIC"}
PREFIX, HEADER = BY_TOPIC, {**BY_TOPIC, "schema.id.serializer": sr.header_schema_id_serializer}
topics = iter(range(100))


def write(name, writer, reader, value, want, part="value", **settings):
    context = SerializationContext(f"python{next(topics)}", part, [])
    data = writer(value, context)
    try:
        read = reader(data, context)
    except SerializationError as error:  # it wants six bytes, also with a header
        read = error
    read = json_format.MessageToJson(read, indent=None) if hasattr(read, "DESCRIPTOR") else repr(read)
    text = lambda raw: base64.b64encode(raw).decode()
    headers = [{"key": key, "value": text(raw)} for key, raw in context.headers]
    print(json.dumps(dict(name=name, topic=context.topic, part=part, headers=headers, data=text(data), read=read, want=want, **settings)))


def write_avro(name, schema, conf, value, want, part="value", **settings):
    writer = avro.AvroSerializer(client(), json.dumps(schema), conf=conf)
    write(name, writer, avro.AvroDeserializer(client(), conf=BY_TOPIC), value, want, part, **settings)


def write_protobuf(name, conf, value, want):
    writer = protobuf.ProtobufSerializer(type(value), client(), conf)
    write(name, writer, protobuf.ProtobufDeserializer(type(value), BY_TOPIC), value, want)


def compiled(**files):
    folder = tempfile.mkdtemp()
    for name, text in files.items():
        with open(f"{folder}/{name}.proto", "w") as file:
            file.write('syntax = "proto3"; package shop;' + text)
    include = os.path.join(os.path.dirname(grpc_tools.__file__), "_proto")
    grpc_tools.protoc.main(["", f"-I{folder}", f"-I{include}", f"--python_out={folder}", *(name + ".proto" for name in files)])
    sys.path.append(folder)
    return [importlib.import_module(name + "_pb2") for name in files]


money = {"type": "bytes", "logicalType": "decimal", "precision": 9, "scale": 2}
write_avro("a top-level decimal", money, PREFIX, b"\x02\x9a", "6.66", wireFormat="confluent")
write_avro("top-level bytes", "bytes", PREFIX, b"\x02\x9a", '"Apo="')
write_avro("top-level bytes with a false decimal", {**money, "logicalType": "date"}, PREFIX, b"\x02\x9a", '"Apo="')
zeros = {"type": "record", "name": "Zeros", "fields": [{"name": name, "type": "int"} for name in "abcdef"]}
value, want = dict(a=0, b=0, c=0, d=0, e=1, f=2), '{"a":0,"b":0,"c":0,"d":0,"e":1,"f":2}'
write_avro("a GUID in a header, and a payload like a prefix", zeros, HEADER, value, want)
write_avro("a key", zeros, HEADER, value, want, "key")
schema = '{"$schema":"http://json-schema.org/draft-07/schema#","title":"T","type":"object"}'
write("JSON with a header", json_schema.JSONSerializer(schema, client(), conf=HEADER),
      json_schema.JSONDeserializer(schema, conf=BY_TOPIC), {"n": 1}, '{"n":1}')

customer, order = compiled(
    customer="message Customer { string name = 1; }",
    order="""import "customer.proto"; import "google/protobuf/struct.proto"; import "google/protobuf/any.proto";
        message Order { map<string, int32> counts = 1; message Line { int32 n = 1; } Customer by = 2; optional int32 line_count = 3; }
        message Loose { google.protobuf.Value one = 1; google.protobuf.Struct many = 2; google.protobuf.Any packed = 3; }""")
write_protobuf("a descriptor with a reference", PREFIX, order.Order(counts={"a": 1}, by=customer.Customer(name="ann")),
               '{"counts":{"a":1},"by":{"name":"ann"}}')
write_protobuf("a message nested after a map", PREFIX, order.Order.Line(n=2), '{"n":2}')
write_protobuf("indexes in a header", HEADER, order.Order.Line(n=2), '{"n":2}')
write_protobuf("an empty message with a header", HEADER, customer.Customer(), '{"name":""}')
loose = order.Loose(one=struct_pb2.Value(), many=struct_pb2.Struct(fields={"k": struct_pb2.Value()}))
loose.packed.Pack(struct_pb2.Value())
write_protobuf("Values with no kind", PREFIX, loose,
               '{"one":null,"many":{"k":null},"packed":{"@type":"type.googleapis.com/google.protobuf.Value","value":null}}')


def write_for_text(name, text, references=()):
    """Only Confluent's Java code registers such a text, so the prefix is put on here."""
    schema = sr.Schema('syntax = "proto3";' + text, "PROTOBUF", list(references))
    prefix = b"\0" + client().register_schema(name.replace(" ", "-"), schema).to_bytes(4, "big") + b"\0"
    write(name, lambda value, _: prefix + value.SerializeToString(), lambda *_: None, customer.Customer(name="ann"), '{"name":"ann"}')


write_for_text("options", 'message Customer { string name = 1 [(confluent.field_meta) = { params: [{ key: "k", value: "v" }] }]; }')
write_for_text("only a public import", 'import public "c.proto";', [sr.SchemaReference("c.proto", "options", 1)])
