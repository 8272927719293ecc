"""The tables as they are today. Every change here needs a step in `migrations/versions`."""
