"""Describes streams, and decodes their messages."""
