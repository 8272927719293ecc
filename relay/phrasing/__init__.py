"""Reads how people phrase corrections, in English and Chinese, with no model."""
