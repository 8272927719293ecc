// Works out the argument for OpenClaw's `edit` tool.
const BOM = "\uFEFF";

/**
 * The replacement that turns `before` into exactly `after`, or null when there is none. The tool needs an anchor
 * that is unique and not blank, leaves a BOM as it is, and gives new lines the line end of those they replace.
 */
export function exactEdit(before, after) {
  if (before.startsWith(BOM) !== after.startsWith(BOM)) return null;
  const [old, wanted] = [before, after].map((text) => splitLines(text.startsWith(BOM) ? text.slice(1) : text));
  const shorter = Math.min(old.length, wanted.length);
  let head = 0;
  let tail = 0;
  while (head < shorter && old[head] === wanted[head]) head++;
  while (head + tail < shorter && old.at(-1 - tail) === wanted.at(-1 - tail)) tail++;

  const whole = withLineFeeds(old.join(""));
  for (let context = 0; context <= 2 * old.length; context = context * 2 || 1) {
    const from = Math.max(0, head - context);
    const kept = Math.max(0, tail - context);
    const [oldText, newText] = [old, wanted].map((lines) => lines.slice(from, lines.length - kept).join(""));
    const anchor = withLineFeeds(oldText);
    if (anchor.trim() === "" || whole.indexOf(anchor) !== whole.lastIndexOf(anchor)) continue;
    const [inherited = "\n"] = [...lineEnds(oldText), ...lineEnds(old[from - 1] ?? "")];
    const isUniform = [...lineEnds(oldText), ...lineEnds(newText)].every((end) => end === inherited);
    return isUniform ? { oldText, newText } : null;
  }
  return null;
}

export function splitLines(text) {
  return text.split(/(?<=\n|\r(?!\n))/).filter(Boolean);
}

/** Mixed ones, or a lone carriage return. */
export function hasOddLineEnds(text) {
  const kinds = new Set(lineEnds(text));
  return kinds.size > 1 || kinds.has("\r");
}

function lineEnds(text) {
  return text.match(/\r\n?|\n/g) ?? [];
}

function withLineFeeds(text) {
  return text.replace(/\r\n?/g, "\n");
}
