"""The weekly run: every MEMORY.md, and the wiki's category whose turn it is."""

from datetime import date

from relay.agents.team import Agent
from relay.base.text import Text, counted
from relay.files.safe_write import read_file
from upkeep.job_context import Deadline, JobContext
from upkeep.patrol.pages import Inspector
from upkeep.wiki.vault import UNFILED, category_of, page_paths

_NEAR_THE_LIMIT = 0.8


def run(job: JobContext) -> Text:
    job.findings.extend(filter(None, job.each_agent(_size_finding).values()))
    checked = _check_wiki(job)
    found = len(job.findings)
    return checked.then(Text(f", {counted(found, 'finding')}", f"，发现 {found} 个问题"))


def _size_finding(agent: Agent, _: Deadline) -> Text | None:
    limit = agent.prompt_limit
    content = read_file(agent.workspace / "MEMORY.md").content if limit else None
    # OpenClaw counts as JavaScript does, in UTF-16 units.
    size = len((content or b"").decode(errors="replace").rstrip().encode("utf-16-le")) // 2
    if not size or size < _NEAR_THE_LIMIT * limit:
        return None
    en, zh = ("over", "已超过") if size > limit else ("near", "接近")
    return Text(
        f"{agent.id}: MEMORY.md has {size:,} characters, {en} the {limit:,} that OpenClaw loads whole; shorten it",
        f"{agent.id}：MEMORY.md 有 {size:,} 个字符，{zh} OpenClaw 能完整加载的 {limit:,} 个；请精简",
    )


def _check_wiki(job: JobContext) -> Text:
    folder, categories = job.options.wiki_folder, job.options.wiki_categories
    filed = {path: category_of(path, categories) for path in page_paths(folder)}
    in_use = [category for category in (*categories, "") if category in filed.values()]
    if not in_use:
        return Text("checked MEMORY.md sizes", "已检查 MEMORY.md 的大小")
    day = job.days[-1]
    category = in_use[_week_of(day) % len(in_use)]
    inspector, paths = Inspector(folder, list(filed), day), [path for path in filed if filed[path] == category]
    for path in paths:
        for fault in inspector.faults(path):
            job.findings.append(Text(f"Wiki page {path}: ", f"百科页面 {path}：").then(fault))
    name = Text.verbatim(category) if category else UNFILED
    return Text(
        f"checked MEMORY.md sizes and {counted(len(paths), 'page')} in {name.en}",
        f"已检查 MEMORY.md 的大小和「{name.zh}」的 {len(paths)} 个页面",
    )


def _week_of(day: date) -> int:
    """Counted on across years, where the calendar's week numbers would skip or repeat a turn."""
    return (day.toordinal() - 1) // 7
