"""The journal job's defaults."""

from relay.base import Text
from upkeep.definition import JobDefinition

DEFINITION = JobDefinition(
    schedule="35 0 * * *",
    by_day=True,
    offer=Text(
        "Each night, write down each agent's conversations as a daily note?",
        "每晚把每个 Agent 的对话整理成当天的笔记？",
    ),
    same_work_pattern=r"journal|daily (?:note|log)|memory/YYYY|日[记記]|工作日[志誌]|每日笔记",
)
