"""What an operator watches: the log, the metrics, and the state of the database and its disk."""

__all__ = ["logs", "metrics", "prometheus", "storage"]
