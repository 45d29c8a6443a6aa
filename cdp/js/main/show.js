// Words the value of a script, in the page's own world, within a bounded size.

/**
 * @param {unknown} value
 * @param {boolean} isThunk The script was a function without arguments, written to be called.
 */
async function show(value, isThunk) {
  const MOST = 100_000;
  const MOST_MEMBERS = 100;
  const DEEPEST = 6;
  let left = MOST;

  /** @param {string} text */
  function take(text) {
    const kept = text.slice(0, Math.max(left, 0));
    left -= kept.length + 1;
    return kept.length < text.length ? `${kept}… (${text.length - kept.length} more characters)` : kept;
  }

  /** @type {(items: Iterable<any>, count: number, word: (item: any) => string) => string} */
  function list(items, count, word) {
    const words = [];
    for (const item of items) {
      if (words.length === MOST_MEMBERS || left <= 0) break;
      words.push(word(item));
    }
    return [...words, ...(words.length < count ? [`… ${count - words.length} more`] : [])].join(',');
  }

  /** @type {(it: any, within: unknown[]) => string} */
  function word(it, within) {
    if (typeof it === 'string') return JSON.stringify(take(it));
    if (typeof it === 'function') return take(`function ${it.name}`);
    if (typeof it !== 'object' || it === null) return take(String(it));
    if (within.includes(it)) return take('(circular)');
    if (it instanceof Element) return take(`<${[it.localName, ...[...it.attributes].map(({ name, value }) => `${name}="${value}"`)].join(' ')}>`);
    if (it instanceof Node) return take(`${it.nodeName} ${JSON.stringify(it.nodeValue ?? '')}`);
    if (it instanceof Error || it instanceof RegExp) return take(String(it));
    if (it instanceof ArrayBuffer || ArrayBuffer.isView(it)) return take(`${it.constructor.name}(${it.byteLength} bytes)`);
    if (within.length === DEEPEST || (it === window && within.length)) return take('(nested, left out)');
    const inner = [...within, it];
    if (typeof it.toJSON === 'function') return word(it.toJSON(), inner);
    if (it instanceof Map) return `Map{${list(it, it.size, ([key, item]) => `${word(key, inner)}:${word(item, inner)}`)}}`;
    if (Symbol.iterator in it && (it.length ?? it.size) >= 0) return `[${list(it, it.length ?? it.size, (item) => word(item, inner))}]`;
    const keys = Object.keys(it);
    // The browser's own objects keep their members on their prototypes.
    if (!keys.length) for (const key in it) if (typeof Reflect.getOwnPropertyDescriptor(Object.getPrototypeOf(it), key)?.value !== 'function') keys.push(key);
    return `{${list(keys, keys.length, (key) => `${word(key, inner)}:${member(it, key, inner)}`)}}`;
  }

  /** @type {(it: any, key: string, within: unknown[]) => string} */
  function member(it, key, within) {
    try {
      return word(it[key], within);
    } catch {
      return '(unreadable)';
    }
  }

  const result = await (isThunk && typeof value === 'function' ? value() : value);
  return typeof result === 'function' || (typeof result === 'string' && result) ? take(String(result)) : word(result, []);
}
