// Lends this world's helpers to the scripts in dev/, which are loaded on demand.

Object.assign(globalThis, {
  yokeDevKit: () => ({ Refusal, hitAt, holds, listenersOn, nameOf, nearest, nextFrame, parentOf, queryDeep, resolve, secretKind }),
});
