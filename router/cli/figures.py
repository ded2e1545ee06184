"""The admin API's figures as the cells of a table."""

from typing import Any

HEADINGS = ("TURNS", "FAILED", "TOKENS", "CACHED", "COST", "FIRST TOKEN", "MERGED", "HANDOFFS", "UP", "DOWN")


def figure_cells(figures: dict[str, Any]) -> list[str]:
    waited = figures["first_token_mean_ms"]
    return [
        *(f"{figures[name]:,}" for name in ("turns", "failures", "total_tokens")),
        f"{figures['cached_share']:.0%}" if figures["cached_share"] is not None else "",
        money(figures["cost"]),
        "" if waited is None else f"{waited:,} ms",
        *(f"{figures[name]:,}" for name in ("merged_messages", "handoffs", "thumbs_up", "thumbs_down")),
    ]


def money(amount: float) -> str:
    return f"{amount:,.{4 if 0 < amount < 1 else 2}f}"
