// Gathers text and controls into the lines of a snapshot.

/**
 * @typedef {object} Part A run of text, or a control.
 * @property {Element} el
 * @property {string} text The text, or the control's name.
 * @property {string} role Empty for text.
 * @property {string} state
 * @property {string} gap What parts it from the one before: '', ' ', ' | ' or '\n'.
 * @property {string} lead Markup that starts its line.
 * @property {Area} box
 * @property {number} zone
 */

const ON_SCREEN = 0;
const NEAR_SCREEN = 1;
/** Off screen, and shown only because it has just changed. */
const FAR = 2;
/** Starts a line that stands for a frame's content. */
const FRAME_MARK = '\x02';
/** Is the whole of a blank line that matters. */
const BLANK_MARK = '\x03';
/** Stands for a space that must not be merged with the next. */
const KEPT_SPACE = '\x04';

/**
 * Keeps the page's own "[7]" from passing for a ref.
 * @param {string} text
 */
const unlikeRefs = (text) => (text.includes('[') ? text.replace(/\[(\d+)\]/g, '\\[$1\\]') : text);

/** @param {Part[]} parts */
function splitLines(parts) {
  /** @type {Part[][]} */
  const lines = [];
  for (const part of parts) {
    if (part.gap === '\n' || !lines.length) lines.push([part]);
    else lines[lines.length - 1].push(part);
  }
  return lines;
}

/** @param {Part[]} parts */
const plainText = (parts) => tidy(parts.map((part, i) => (i ? part.gap : '') + part.text).join(''));

/**
 * @param {Part[]} line
 * @param {boolean} withRefs
 */
function renderLine(line, withRefs) {
  let text = '';
  let run = '';
  for (const part of line) {
    if (part !== line[0]) run += part.gap;
    if (!part.role) {
      run += part.text;
      continue;
    }
    const label = part.text ? ` ${quote(part.text)}` : '';
    const ref = withRefs ? `[${refFor(part.el, part.role, part.text)}] ` : '';
    text += `${unlikeRefs(run)} ${ref}${part.role}${unlikeRefs(label + part.state)}`;
    run = ' ';
  }
  text += withRefs ? unlikeRefs(run) : run;
  const { lead } = line[0];
  return lead === VERBATIM ? text.trimEnd() : lead + text.replace(/ {2,}/g, ' ').trim().replaceAll(KEPT_SPACE, ' ');
}

/** The lead of a line whose spacing matters. */
const VERBATIM = '\t';

/** @param {string} text */
const folded = (text) => text.normalize('NFKD').replace(/\p{M}/gu, '').toLowerCase();

/**
 * Returns the lines that best match a query, in page order, and how many match in all.
 * @param {Part[][]} lines
 * @param {string} query
 * @param {number} most
 */
function searchLines(lines, query, most) {
  const phrase = folded(tidy(query));
  const words = phrase.split(' ');
  const scores = lines.map((line) => {
    const text = folded(line.map((part) => (part.role ? ` ${part.role} ${part.text}${part.state} ` : part.gap + part.text)).join(''));
    return text.includes(phrase) ? words.length + 1 : words.filter((word) => text.includes(word)).length;
  });
  const best = scores.reduce((a, b) => Math.max(a, b), 1);
  const matches = lines.flatMap((line, i) => (scores[i] === best || line[0].text.startsWith(FRAME_MARK) ? [i] : []));
  const shown = new Set();
  for (const i of matches.slice(0, most)) {
    const line = lines[i];
    shown.add(line);
    if (line.some((part) => part.role) || line[0].text.startsWith(FRAME_MARK)) continue;
    // Plain text gets a ref here, so that anything at all can be pointed at. A caption's value often follows it.
    const holder = line.find((part) => words.some((word) => folded(part.text).includes(word))) ?? line[0];
    Object.assign(holder, { role: 'text', text: tidy(holder.text) });
    if (lines[i + 1] && matches.length < 6 && plainText(lines[i + 1]).length < 200) shown.add(lines[i + 1]);
  }
  return { lines: [...shown], omitted: Math.max(0, matches.length - most) };
}

/**
 * Writes lines for the driver, each as "zone,top,text".
 * @param {Part[][]} lines
 * @param {boolean} withRefs
 */
function renderLines(lines, withRefs) {
  let out = '';
  for (const line of lines) {
    const text = renderLine(line, withRefs);
    let zone = FAR;
    for (const part of line) zone = Math.min(zone, part.zone);
    if (text) out += `${zone},${Math.round(line[0].box.top)},${text}\n`;
  }
  return out;
}
