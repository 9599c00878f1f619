"""Avro, JSON, FASTQ and plain text records."""
