"""The body that sets a contact's attributes, in the admin API and in the Open API."""

from pydantic import ConfigDict, RootModel

from engine.agents import AttributeName, Value


class Values(RootModel[dict[AttributeName, Value | None]]):
    """By attribute. Null removes a value, and those left out stay."""

    model_config = ConfigDict(strict=True, allow_inf_nan=False, hide_input_in_errors=True, defer_build=True)
