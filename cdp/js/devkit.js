// Lends this world's helpers to the scripts in dev/, which are loaded on demand.

Object.assign(globalThis, {
  yokeDevKit: () => ({ Refusal, concealOverlay, elementAt, holds, nameOf, nearest, nextFrame, overlayHost, parentOf, queryDeep, resolve, secretKind, shorten, tidy }),
});
