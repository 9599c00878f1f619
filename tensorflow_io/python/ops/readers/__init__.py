"""Opens sources as rows or streams. Nothing here builds a dataset."""
