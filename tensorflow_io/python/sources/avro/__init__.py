"""Avro records in their binary form: schemas, paths, plans for the native parser, and files."""
