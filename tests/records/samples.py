"""Avro records and files, written by fastavro."""

import io
import json

import fastavro


def record(name, /, **fields):
    listed = [{"name": key, "type": value} for key, value in fields.items()]
    return {"type": "record", "name": name, "fields": listed}


def array(items):
    return {"type": "array", "items": items}


def encode(schema, rows):
    def one(row):
        fastavro.schemaless_writer(file := io.BytesIO(), schema, row)
        return file.getvalue()

    return [one(row) for row in rows]


def write(path, schema, rows, **options):
    with open(path, "wb") as file:
        fastavro.writer(file, schema, rows, **{"sync_interval": 40} | options)
    return json.dumps(schema)


def fastq(reads):
    return "".join(f"@read{i}\n{bases}\n+\n{marks}\n" for i, (bases, marks) in enumerate(reads))
