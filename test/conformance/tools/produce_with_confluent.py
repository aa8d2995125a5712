"""Sends the messages on stdin through Confluent's own serializers and producer."""
import base64
import datetime
import decimal
import json
import pathlib
import sys
import tempfile
import uuid

from confluent_kafka import Producer
from confluent_kafka.schema_registry import (
    Schema,
    SchemaReference,
    SchemaRegistryClient,
    header_schema_id_serializer,
    topic_record_subject_name_strategy,
)
from confluent_kafka.schema_registry.avro import AvroSerializer
from confluent_kafka.schema_registry.confluent.type import decimal_pb2
from confluent_kafka.schema_registry.json_schema import JSONSerializer
from confluent_kafka.schema_registry.protobuf import ProtobufSerializer
from confluent_kafka.serialization import SerializationContext
from google.protobuf import (
    descriptor_pool,
    duration_pb2,
    message_factory,
    struct_pb2,
    text_format,
    timestamp_pb2,
    wrappers_pb2,
)
from google.protobuf.descriptor_pb2 import FileDescriptorProto, FileDescriptorSet
from google.type import date_pb2, timeofday_pb2
from grpc_tools import protoc

WELL_KNOWN = (
    date_pb2,
    decimal_pb2,
    duration_pb2,
    struct_pb2,
    timeofday_pb2,
    timestamp_pb2,
    wrappers_pb2,
)

# What JSON cannot carry arrives as an object with one of these keys.
TAGS = {
    "$int": int,
    "$float": float,
    "$decimal": decimal.Decimal,
    "$hex": bytes.fromhex,
    "$date": datetime.date.fromisoformat,
    "$time": datetime.time.fromisoformat,
    "$datetime": datetime.datetime.fromisoformat,
    "$uuid": uuid.UUID,
    "$branch": tuple,
}


def untag(fields):
    tag = next(iter(fields), None)
    return TAGS[tag](fields[tag]) if tag in TAGS else fields


class SourceRegistering(SchemaRegistryClient):
    """Registers a .proto file's text, as Java's serializer does, in place of its descriptor."""

    sources = {}

    def as_source(self, schema):
        name = FileDescriptorProto.FromString(base64.b64decode(schema.schema_str)).name
        return Schema(self.sources[name], "PROTOBUF", schema.references)

    def register_schema_full_response(self, subject, schema, normalize_schemas=False):
        return super().register_schema_full_response(
            subject, self.as_source(schema), normalize_schemas
        )

    def lookup_schema(self, subject, schema, **options):
        return super().lookup_schema(subject, self.as_source(schema), **options)


def compile_protos(files):
    with tempfile.TemporaryDirectory() as name:
        folder = pathlib.Path(name)
        known = FileDescriptorSet()
        for module in WELL_KNOWN:
            module.DESCRIPTOR.CopyToProto(known.file.add())
        (folder / "known").write_bytes(known.SerializeToString())
        for path, text in files.items():
            (folder / path).parent.mkdir(parents=True, exist_ok=True)
            (folder / path).write_text(text)
        options = [f"-I{folder}", f"--descriptor_set_in={folder}/known", f"-o{folder}/compiled"]
        if protoc.main(["protoc", *options, "--include_imports", *files]) != 0:
            sys.exit("protoc failed")
        pool = descriptor_pool.DescriptorPool()
        for file in FileDescriptorSet.FromString((folder / "compiled").read_bytes()).file:
            pool.Add(file)
        return pool


def registered(client, schema_type, text, references):
    """The schema, once all that it refers to is in the registry."""
    listed = []
    for reference in references:
        name = reference["name"]
        inner = registered(client, schema_type, reference["schema"], reference.get("references", []))
        client.register_schema(name, inner)
        listed.append(SchemaReference(name, name, client.lookup_schema(name, inner).version))
    return Schema(json.dumps(text), schema_type, listed)


def serialize(url, part, context):
    if not isinstance(part, dict):
        return part
    settings = {"subject.name.strategy": topic_record_subject_name_strategy}
    if part.get("idInHeader"):
        settings["schema.id.serializer"] = header_schema_id_serializer
    client = (SourceRegistering if part.get("asSource") else SchemaRegistryClient)({"url": url})
    if part["format"] == "PROTOBUF":
        SourceRegistering.sources = part["files"]
        descriptor = compile_protos(part["files"]).FindMessageTypeByName(part["message"])
        kind = message_factory.GetMessageClass(descriptor)
        message = text_format.Parse(part["value"], kind())
        return ProtobufSerializer(kind, client, settings)(message, context)
    schema = registered(client, part["format"], part["schema"], part.get("references", []))
    if part["format"] == "AVRO":
        return AvroSerializer(client, schema, conf=settings)(part["value"], context)
    return JSONSerializer(schema, client, conf=settings)(part["value"], context)


def report(error, _message):
    if error:
        sys.exit(str(error))


job = json.load(sys.stdin, object_hook=untag)
producer = Producer({"bootstrap.servers": job["broker"], "enable.metrics.push": False})
for message in job["messages"]:
    headers = list(message.get("headers", {}).items())
    key, value = (
        serialize(job["registry"], message.get(it), SerializationContext(job["topic"], it, headers))
        for it in ("key", "value")
    )
    producer.produce(
        job["topic"],
        value,
        key,
        headers=headers,
        timestamp=message.get("time", 0),
        on_delivery=report,
    )
sys.exit(producer.flush(60))
