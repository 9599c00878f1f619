"""The datasets and public classes of databases."""
