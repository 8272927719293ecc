"""The patrol job. Only what the owner should act on is a finding; pages to tidy are in its own output alone."""

from relay.agents.runtime import MEMORY_FILE
from relay.agents.team import Agent
from relay.base import Text, counted, utf16_length
from relay.files.safe_write import read_file
from upkeep.job_context import Deadline, JobContext
from upkeep.patrol.contradictions import find_contradictions, unbriefed_contradictions
from upkeep.patrol.pages import Inspector
from upkeep.wiki.vault import page_paths, read_page

_WARNING_RATIO = 0.8


def run(job: JobContext) -> Text:
    job.findings.extend(filter(None, job.each_agent(_size_finding).values()))
    folder, remarks = job.options.wiki_folder, list[Text]()
    pages = {path: read_page(folder, path) for path in page_paths(folder)}
    inspector = Inspector(folder, pages, job.days[-1])
    faults = [(path, fault) for path in pages for fault in inspector.faults(path)]
    for path, fault in faults:
        job.progress(Text(f"Wiki page {path}: ", f"百科页面 {path}：").then(fault))
    if untidy := len(dict(faults)):
        remarks.append(Text(f"{counted(untidy, 'page')} to tidy", f"{untidy} 页可以整理"))
    if not job.dry_run:
        job.findings.extend(unbriefed_contradictions(job, pages))
    if pages and not job.model:
        remarks.append(Text("finding contradictions needs a model", "查找矛盾需要模型"))
    elif pages and (waiting := find_contradictions(job, pages)):
        remarks.append(Text(f"{counted(waiting, 'page')} waiting for the model", f"{waiting} 页在等模型"))
    found = len(job.findings)
    return Text(
        f"checked MEMORY.md sizes and {counted(len(pages), 'page')}, {counted(found, 'finding')}",
        f"已检查 MEMORY.md 的大小和 {len(pages)} 个页面，发现 {found} 个问题",
    ).with_notes(remarks)


def _size_finding(agent: Agent, _: Deadline) -> Text | None:
    limit = agent.prompt_limit
    content = read_file(agent.workspace / MEMORY_FILE).content if limit else None
    # OpenClaw counts as JavaScript does, in UTF-16 units.
    size = utf16_length((content or b"").decode(errors="replace").rstrip())
    if not size or size < _WARNING_RATIO * limit:
        return None
    en, zh = ("over", "已超过") if size > limit else ("near", "接近")
    return Text(
        f"{agent.id}: MEMORY.md has {size:,} characters, {en} the {limit:,} that OpenClaw loads whole; shorten it",
        f"{agent.id}：MEMORY.md 有 {size:,} 个字符，{zh} OpenClaw 能完整加载的 {limit:,} 个；请精简",
    )
