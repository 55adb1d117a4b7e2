"""Hugging Face models that run here. They need `pip install 'tailrace[transformers]'`."""
