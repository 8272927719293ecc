"""Lays out a replay as Markdown, for a judge who has read the notes."""

import re

OPENING_LINES = 12


def quoted(lines):
    """In a fence that none of them can close."""
    text = "\n".join(lines) or "(none)"
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return f"{fence}text\n{text}\n{fence}"


def opening_of(page):
    lines = [line for line in page.splitlines() if line.strip() and not line.startswith("<!--")]
    more = len(lines[OPENING_LINES:])
    return [*lines[:OPENING_LINES], *([f"[{more} more lines]"] if more else [])]


def night_parts(night, is_listed):
    yield f"## {night.day}" + ("" if is_listed else " (between the listed days)")
    yield f"New files: {', '.join(night.files) or 'none'}"
    yield from ("### Briefing, the next morning", quoted(night.briefing))
    yield from ("### Entries distilled into MEMORY.md", quoted(night.added))
    if night.removed:
        yield from ("### Entries taken out of MEMORY.md", quoted(night.removed))
    yield from ("### Proposals and other messages", quoted(night.other_messages))
    yield f"Jobs: {' · '.join(night.jobs)}"


def question_parts(number, question, reply, hit):
    yield f"### Q{number}. {question['question']}"
    yield f"Expected: {question['answer']} ({question['source']})"
    yield from ("Reply to /recall:", quoted([reply]))
    yield from ("First hit of the search:", quoted([f"{hit['text']}\n{hit['date']} · {hit['source']}"] if hit else []))


def report(workspace, nights, pages, patrol, answers):
    parts = [f"# {workspace.owner}/{workspace.name}"]
    for night in nights:
        parts += night_parts(night, night.day in workspace.days)
    parts.append(f"## Wiki pages: {len(pages)}")
    for path, page in pages.items():
        parts += [f"### {path}", quoted(opening_of(page))]
    parts += ["## Patrol", quoted(patrol), f"## Questions, asked the day after {workspace.days[-1]}"]
    for number, answer in enumerate(answers, 1):
        parts += question_parts(number, *answer)
    return "\n\n".join(parts) + "\n"
