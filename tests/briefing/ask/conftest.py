from tests.briefing.ask.test_ask import relay

__all__ = ["relay"]
