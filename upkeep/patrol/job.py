"""The patrol job. It checks the size of every MEMORY.md, and one category of the wiki each week."""

from relay.agents.team import Agent
from relay.base import Text, counted, utf16_length
from relay.files.safe_write import read_file
from upkeep.job_context import Deadline, JobContext
from upkeep.patrol.pages import Inspector
from upkeep.wiki.vault import UNFILED, category_of, page_paths

_WARNING_RATIO = 0.8


def run(job: JobContext) -> Text:
    job.findings.extend(filter(None, job.each_agent(_size_finding).values()))
    checked = _check_wiki(job)
    found = len(job.findings)
    return checked.then(Text(f", {counted(found, 'finding')}", f"，发现 {found} 个问题"))


def _size_finding(agent: Agent, _: Deadline) -> Text | None:
    limit = agent.prompt_limit
    content = read_file(agent.workspace / "MEMORY.md").content if limit else None
    # OpenClaw counts as JavaScript does, in UTF-16 units.
    size = utf16_length((content or b"").decode(errors="replace").rstrip())
    if not size or size < _WARNING_RATIO * limit:
        return None
    en, zh = ("over", "已超过") if size > limit else ("near", "接近")
    return Text(
        f"{agent.id}: MEMORY.md has {size:,} characters, {en} the {limit:,} that OpenClaw loads whole; shorten it",
        f"{agent.id}：MEMORY.md 有 {size:,} 个字符，{zh} OpenClaw 能完整加载的 {limit:,} 个；请精简",
    )


def _check_wiki(job: JobContext) -> Text:
    folder, categories = job.options.wiki_folder, job.options.wiki_categories
    category_by_path = {path: category_of(path, categories) for path in page_paths(folder)}
    in_use = [category for category in (*categories, "") if category in category_by_path.values()]
    if not in_use:
        return Text("checked MEMORY.md sizes", "已检查 MEMORY.md 的大小")
    day = job.days[-1]
    week = (day.toordinal() - 1) // 7  # The calendar's week numbers would skip or repeat a category at new year.
    category = in_use[week % len(in_use)]
    inspector = Inspector(folder, list(category_by_path), day)
    paths = [path for path in category_by_path if category_by_path[path] == category]
    for path in paths:
        for fault in inspector.faults(path):
            job.findings.append(Text(f"Wiki page {path}: ", f"百科页面 {path}：").then(fault))
    name = Text.verbatim(category) if category else UNFILED
    return Text(
        f"checked MEMORY.md sizes and {counted(len(paths), 'page')} in {name.en}",
        f"已检查 MEMORY.md 的大小和「{name.zh}」的 {len(paths)} 个页面",
    )
