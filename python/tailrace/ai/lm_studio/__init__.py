"""Models that LM Studio serves."""
