// Whoever holds the secret may change our block, and nothing else in an agent's memory.
import { splitLines } from "./edit.js";

const START = /^<!-- sayonce:start( [0-9a-f]{6})? -->$/;
const END = "<!-- sayonce:end -->";
const BLOCK_SHAPES = [
  START,
  /^<!-- sayonce:end -->$/,
  /^## Standing corrections from your owner$/,
  /^They apply to all your work and override older notes\. Do not edit this block\.$/,
  /^[-*+] .* \(R\d+\)$/,
  /^More rules, which apply as well, are in `.+`\.$/,
];

export function changesOnlyOurBlock(before, after) {
  const [old, wanted] = [before, after].map(significantLines);
  return theirText(old) === theirText(wanted) && addsWithinOnePair(trimmed(old), trimmed(wanted));
}

function significantLines(content) {
  // Latin-1 keeps one character a byte, so invalid UTF-8 is compared as it is.
  return splitLines(content.toString("latin1").replace(/^\xEF\xBB\xBF/, ""))
    .flatMap((line) => (line.startsWith(END) ? [END, line.slice(END.length)] : [line]))
    .filter((line) => /[^ \t\r\n]/.test(line));
}

function theirText(lines) {
  const theirs = lines.filter((line) => !BLOCK_SHAPES.some((shape) => shape.test(line.trim())));
  return theirs.join("").replace(/(\r\n?|\n)$/, "");
}

/** Whether all of `wanted`, or all of it outside one start/end pair, already stands in `old` in that order. */
function addsWithinOnePair(old, wanted) {
  const fromTop = linesNeeded(old, wanted);
  const fromBottom = linesNeeded(old.toReversed(), wanted.toReversed());
  let start = null;
  for (const [index, line] of wanted.entries()) {
    if (START.test(line)) start = index;
    if (line !== END || start === null) continue;
    if (fromTop[start] + fromBottom[wanted.length - 1 - index] <= old.length) return true;
    start = null;
  }
  return fromTop[wanted.length] <= old.length;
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
