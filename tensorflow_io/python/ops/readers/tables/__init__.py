"""Opens files of tables as rows."""
