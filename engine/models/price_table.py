"""The program that looks a model up in `genai-prices`. It reads and writes JSON, and imports nothing of ours."""

import json
import sys
from contextlib import suppress
from datetime import UTC, datetime
from typing import Any

from genai_prices import Usage, calc_price
from genai_prices.types import ModelInfo, ModelPrice, TieredPrices

_KEYS = {
    "input_price": "input_mtok",
    "output_price": "output_mtok",
    "cache_read_price": "cache_read_mtok",
    "cache_write_price": "cache_write_mtok",
}


def look_up(base_url: str, model: str, by_name: bool) -> dict[str, Any]:
    with suppress(LookupError):
        return _settings(calc_price(Usage(), model, provider_api_url=base_url).model)
    with suppress(LookupError):
        if by_name:
            return _settings(calc_price(Usage(), model).model)
    return {}


def _settings(model: ModelInfo) -> dict[str, Any]:
    """Where prices follow the clock, the day's highest count, so that a budget holds."""
    today = [model.get_prices(datetime.now(UTC).replace(hour=hour, minute=30)) for hour in range(24)]
    prices = max(today, key=lambda each: _base(each.input_mtok) or 0)
    found: dict[str, Any] = {name: _base(getattr(prices, key)) for name, key in _KEYS.items()}
    if found["input_price"] is None:  # It is sold by the minute or the request, or its price depends on the route.
        return {"context_window": model.context_window}
    found["output_price"] = found["output_price"] or 0
    return found | {"context_window": model.context_window, "long_prompts": _long_prompts(prices)}


def _base(price: Any) -> float | None:
    return None if price is None else float(price.base if isinstance(price, TieredPrices) else price)


def _long_prompts(prices: ModelPrice) -> dict[str, Any] | None:
    if not (isinstance(tiered := prices.input_mtok, TieredPrices) and tiered.tiers):
        return None
    factors = {"input_factor": _factor(tiered), "output_factor": _factor(prices.output_mtok)}
    return {"above": tiered.tiers[0].start, **factors}


def _factor(price: Any) -> float:
    is_tiered = isinstance(price, TieredPrices) and price.tiers and price.base
    return round(float(price.tiers[-1].price / price.base), 3) if is_tiered else 1


if __name__ == "__main__":
    json.dump(look_up(*json.load(sys.stdin)), sys.stdout)
