// Reading and selecting within a long text, so that a part can change and the rest stay as it is.

/**
 * Returns all that the aimed field holds.
 * @param {boolean} selected All of it has been selected, so an editor may answer a copy.
 */
async function heldText(selected) {
  await nextFrame();
  const el = /** @type {HTMLElement} */ (aimed?.isConnected ? aimed : focused());
  if (secretKind(el, nameOf(el, 'textbox'))) throw new Refusal('that field holds a secret, which is never read');
  const hidesField = faceOf(el) !== el;
  if (isTextInput(el) && !hidesField) return { text: el.value };
  // The event is the page's alone: the system's clipboard is not touched.
  const clipboardData = new DataTransfer();
  if (selected) el.dispatchEvent(new ClipboardEvent('copy', { clipboardData, bubbles: true, cancelable: true, composed: true }));
  const { types } = clipboardData;
  if (types.includes('text/plain') && (hidesField || !types.includes('text/html'))) return { text: clipboardData.getData('text/plain').replaceAll('\r\n', '\n'), copied: true };
  if (isRichText(el)) return { text: el.innerText.replaceAll('\u00a0', ' '), rich: true };
  const { value } = /** @type {HTMLTextAreaElement} */ (el);
  if (value?.includes('\n')) return { text: value, copied: true }; // Some editors fill their field for the browser to copy.
  throw new Refusal('this editor does not give up its text; type replaces all of it');
}

/**
 * Selects a part of the aimed field's text or, given none, goes to its end.
 * @param {string} part
 */
async function selectPart(part) {
  const el = /** @type {Element} */ (aimed);
  if (isTextInput(el)) {
    if (el.selectionStart === null) throw new Refusal('this kind of field can only be replaced whole; use type');
    const start = part ? el.value.indexOf(part) : el.value.length;
    el.setSelectionRange(start, start + part.length);
    return;
  }
  // Breaks between blocks are in the text but not in its nodes, so spaces are left out of the search.
  /** @type {[Text, number][]} */
  const places = [];
  let letters = '';
  for (const walker = document.createTreeWalker(el, NodeFilter.SHOW_TEXT); walker.nextNode();) {
    const node = /** @type {Text} */ (walker.currentNode);
    for (const { 0: letter, index } of node.data.matchAll(/\S/g)) {
      letters += letter;
      places.push([node, index]);
    }
  }
  const wanted = part.replace(/\s/g, '');
  const start = letters.indexOf(wanted);
  if (part && (!wanted || start < 0 || letters.includes(wanted, start + 1))) throw new Refusal('that part cannot be picked out; give a longer one');
  const selection = /** @type {Selection} */ (getSelection());
  if (part) {
    const [[first, from], [last, to]] = [places[start], places[start + wanted.length - 1]];
    const lead = part[0] === ' ' && /\s/.test(first.data[from - 1] ?? '') ? 1 : 0;
    const trail = part.at(-1) === ' ' && /\s/.test(last.data[to + 1] ?? '') ? 1 : 0;
    selection.setBaseAndExtent(first, from - lead, last, to + 1 + trail);
  } else {
    selection.collapseToEnd();
  }
  await nextFrame(); // Editors learn of the selection a task later.
}
