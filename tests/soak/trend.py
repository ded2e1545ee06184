"""Whether a series of samples is flat."""

from statistics import median

ALLOWED = {"RSS, MB": 2, "tasks": 8, "file descriptors": 8}
"""How far the last quarter's median may lie above the third's and, doubled, above the second's."""


def quarters(samples):
    """The median of each. The first is the warm-up, in which caches fill."""
    size = len(samples) / 4
    return [median(samples[round(size * place) : round(size * (place + 1))]) for place in range(4)]


def is_flat(name, samples):
    _, second, third, last = quarters(samples)
    return last - third <= ALLOWED[name] and last - second <= 2 * ALLOWED[name]
