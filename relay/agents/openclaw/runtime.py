"""OpenClaw as a runtime. A folder that the settings name as an agent has the same files."""

from relay.agents.runtime import AGENTS_FILE, MEMORY_FILE, OVERFLOW_FILES, SOUL_FILE, Runtime

# OpenClaw loads MEMORY.md only in private chats, and the other two in group and cron runs as well.
LOADED_FILES = (AGENTS_FILE, MEMORY_FILE, SOUL_FILE)


class OpenClawRuntime(Runtime):
    files = {file: file for file in (*LOADED_FILES, *OVERFLOW_FILES)}
