"""The Avro tensor dataset. See docs/records.md."""
