"""Models behind OpenAI's API, whoever serves it. The engine makes the requests."""
