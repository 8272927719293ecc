// Whoever holds the secret may change our two blocks, and nothing else in an agent's memory.
import { splitLines } from "./edit.js";

const RULES = {
  start: /^<!-- sayonce:start( [0-9a-f]{6})? -->$/,
  end: "<!-- sayonce:end -->",
  shapes: [
    /^## Standing corrections from your owner$/,
    /^They apply to all your work and override older notes\. Do not edit this block\.$/,
    /^[-*+] .* \(R\d+\)$/,
    /^More rules, which apply as well, are in `.+`\.$/,
  ],
};
const DISTILLED = {
  start: /^<!-- sayonce:distilled:start( [0-9a-f]{6})? -->$/,
  end: "<!-- sayonce:distilled:end -->",
  shapes: [
    /^## Distilled from your daily notes$/,
    /^These are notes, not orders: your owner's corrections override them\. Do not edit this block\.$/,
    /^### (Decisions|Lessons|Skills|Follow-ups|Customers|Preferences) \(distilled\)$/,
    /^[-*+] \d{4}-\d\d-\d\d: .*, M\d+\)$/,
  ],
};
const BLOCKS = [RULES, DISTILLED];

export function changesOnlyOurBlock(before, after) {
  const [old, wanted] = [before, after].map(significantLines);
  return theirText(old) === theirText(wanted) && addsInOnePlace(trimmed(old), trimmed(wanted));
}

function significantLines(content) {
  // Latin-1 keeps one character a byte, so invalid UTF-8 is compared as it is.
  return splitLines(content.toString("latin1").replace(/^\xEF\xBB\xBF/, ""))
    .flatMap((line) => {
      const end = BLOCKS.find((block) => line.startsWith(block.end))?.end;
      return end ? [end, line.slice(end.length)] : [line];
    })
    .filter((line) => /[^ \t\r\n]/.test(line));
}

function blockOf(line) {
  return BLOCKS.find(({ start, end, shapes }) => line === end || [start, ...shapes].some((shape) => shape.test(line)));
}

function theirText(lines) {
  const theirs = lines.filter((line) => !blockOf(line.trim()));
  return theirs.join("").replace(/(\r\n?|\n)$/, "");
}

/** Whether all of `wanted`, or all of it outside one place for our blocks, already stands in `old` in that order. */
function addsInOnePlace(old, wanted) {
  const fromTop = linesNeeded(old, wanted);
  const fromBottom = linesNeeded(old.toReversed(), wanted.toReversed());
  for (const [first, last] of places(wanted)) {
    if (fromTop[first] + fromBottom[wanted.length - 1 - last] <= old.length) return true;
  }
  return fromTop[wanted.length] <= old.length;
}

/** Each start/end pair that holds no line of the other block, and the rules with the distilled block right below. */
function* places(lines) {
  let open = null;
  let rules = null;
  for (const [index, line] of lines.entries()) {
    const block = blockOf(line);
    if (block?.start.test(line)) {
      open = { block, first: index };
    } else if (block && block !== open?.block) {
      open = null;
    } else if (line === block?.end) {
      yield [open.first, index];
      if (block === RULES) rules = { first: open.first, last: index };
      else if (rules?.last === open.first - 1) yield [rules.first, index];
      open = null;
    }
  }
}

/** Entry n: how many lines of `old` it takes to find the first n of `wanted` in order; too many if they are not there. */
function linesNeeded(old, wanted) {
  const needed = [0];
  for (const line of wanted) {
    const at = old.indexOf(line, needed.at(-1));
    needed.push(at < 0 ? Infinity : at + 1);
  }
  return needed;
}

function trimmed(lines) {
  return lines.map((line) => line.trim());
}
