"""Lengths of time in seconds, and sizes in bytes."""

DAY = 86_400
MEGABYTE = 2**20
