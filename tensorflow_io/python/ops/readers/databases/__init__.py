"""Opens databases as rows or streams."""
