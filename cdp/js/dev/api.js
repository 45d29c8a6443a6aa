// What the driver can call in Dev mode. Each function answers with JSON.

const devApi = { pageSecrets, storageKeys, timedRequests, loadReport, choose, chooseNode, elementFacts, highlight, addPatch, revertPatch, listPatches };

Object.assign(globalThis, {
  yokeChosen: () => chosen,
  /** @type {(name: keyof typeof devApi, ...args: any[]) => Promise<string>} */
  async yokeDev(name, ...args) {
    try {
      return JSON.stringify({ value: await /** @type {Function} */ (devApi[name])(...args) });
    } catch (error) {
      if (error instanceof Refusal) return JSON.stringify({ refusal: error.message });
      throw error;
    }
  },
});
