"""Zero-shot and few-shot classification with a large language model (LLM)."""
