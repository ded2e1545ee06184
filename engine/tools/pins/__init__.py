"""Pins: which fields of a tool's arguments they fix, and what is left for the model."""
