"""Typed columns, whatever they came from: types, nulls, filters and the way to and from Arrow."""
