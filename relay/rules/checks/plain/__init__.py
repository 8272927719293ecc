"""Compiles plainly worded rules, in English and Chinese, with no model."""
