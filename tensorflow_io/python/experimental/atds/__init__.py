"""The Avro tensor dataset."""
