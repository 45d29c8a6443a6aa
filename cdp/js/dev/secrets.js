// What must be blanked in a reply, for the driver to sort out.

/** A field that the page clears after sending it is still a secret. @type {Set<string>} */
const everSecret = new Set();

/** @param {EventTarget | undefined} field */
function noteSecret(field) {
  if (!(field instanceof HTMLInputElement) || !secretKind(field, nameOf(field, 'textbox'))) return;
  for (const value of [field.value, field.defaultValue]) if (value) everSecret.add(value);
}

addEventListener('change', (event) => noteSecret(event.composedPath()[0]), true);

/** @param {'localStorage' | 'sessionStorage'} area */
function storedIn(area) {
  try {
    return Object.entries(window[area]);
  } catch {
    return []; // A sandboxed or blank page has no storage.
  }
}

function pageSecrets() {
  const LONGEST_TOKEN = 4096;
  const named = [...storedIn('localStorage'), ...storedIn('sessionStorage')];
  for (const el of queryDeep(document, 'input,meta[name]')) {
    noteSecret(el);
    if (el.matches('meta,[type=hidden]')) named.push([el.getAttribute('name') ?? '', el.getAttribute('content') ?? el.getAttribute('value') ?? '']);
  }
  return { fields: [...everSecret], named: named.filter(([, value]) => value.length <= LONGEST_TOKEN) };
}

/** Lists what the page has stored, by name and size alone. */
async function storageKeys() {
  /** @param {'localStorage' | 'sessionStorage'} area */
  const keysOf = (area) => storedIn(area).map(([key, value]) => `${area} ${key} (${value.length} characters)`).sort();
  const databases = await indexedDB.databases().catch(() => []);
  const cached = (await globalThis.caches?.keys().catch(() => [])) ?? [];
  return [...keysOf('localStorage'), ...keysOf('sessionStorage'), ...databases.map(({ name }) => `IndexedDB ${name}`), ...cached.map((name) => `cache ${name}`)];
}
