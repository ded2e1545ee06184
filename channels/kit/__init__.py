"""What adapters share beyond the contract: REST calls, rate limits, and rendering off the event loop."""
