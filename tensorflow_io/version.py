"""The version of this package."""

VERSION = "0.38.0"
