"""Feishu and Lark, on lark-oapi's long connection."""
