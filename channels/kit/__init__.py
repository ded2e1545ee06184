"""What adapters share beyond the contract: REST calls, rate limits, buttons, and rendering off the event loop."""
