"""Traffic on every kind of channel while things break, and a check of what the outside saw."""
