// Runs in the page's own world, where timers, requests and listeners can be
// seen, and answers the isolated world's questions through events. The page can
// tamper with all of this, so it informs waiting and hints, never the gate.

(() => {
  const bus = performance;
  const { apply } = Reflect;
  const { addEventListener: listen, removeEventListener: unlisten, dispatchEvent: dispatch } = EventTarget.prototype;
  const { setTimeout: later, queueMicrotask: soon, CustomEvent: Message, Proxy: Wrapper } = window;

  /** @type {(type: string, detail?: unknown) => boolean} */
  const tell = (type, detail) => apply(dispatch, bus, [new Message(type, { detail, cancelable: true })]);
  /** @type {(target: EventTarget, type: string, handler: (event: any) => void, once?: boolean) => void} */
  const on = (target, type, handler, once) => apply(listen, target, [type, handler, { once }]);

  if (!tell('yoke:hello')) return;
  on(bus, 'yoke:hello', (event) => event.preventDefault());

  /**
   * @typedef {object} Cause An action, or the page's load, with the work it set off.
   * @property {number} longestTimer Longer timers are not a reaction to it.
   * @property {number} timers
   * @property {number} requests
   * @property {number} steps Counts work started, to show that the page is still going.
   * @property {boolean} [failed] Whether the last fetch to end got no answer, or a server's error.
   */

  /** @type {Cause | null} */
  let action = document.readyState === 'loading' ? { longestTimer: 20, timers: 0, requests: 0, steps: 0 } : null;
  /** The cause of the running callback: null for background work, undefined when unknown. @type {Cause | null | undefined} */
  let running;
  let microtasksLeft = 0;

  // Promise continuations follow a callback within its task, so they inherit its cause.
  function countDown() {
    if (--microtasksLeft > 0) soon(countDown);
    else running = undefined;
  }

  /** @param {Cause | null} cause */
  function enter(cause) {
    if (!action) return;
    running = cause;
    if (microtasksLeft <= 0) soon(countDown);
    microtasksLeft = 12;
  }

  function currentCause() {
    const source = window.event?.target;
    const streamed = source instanceof EventSource || source instanceof WebSocket;
    const cause = running === undefined && !streamed ? action : running;
    return cause && cause === action ? cause : null;
  }

  /**
   * Counts one piece of work against a cause, until the returned function is called.
   * @param {Cause | null} cause
   * @param {'timers' | 'requests'} kind
   */
  function begin(cause, kind) {
    let open = cause;
    if (open) {
      open[kind]++;
      open.steps++;
    }
    return () => {
      if (open && --open[kind] === 0 && open === action) tell('yoke:progress');
      open = null;
    };
  }

  /** @type {(owner: any, name: string, around: (original: Function, self: any, args: any[]) => any) => void} */
  function wrap(owner, name, around) {
    if (typeof owner?.[name] === 'function') owner[name] = new Wrapper(owner[name], { apply: around });
  }

  /**
   * @param {string} start
   * @param {string} cancel
   * @param {Map<number, () => void>} waiting
   */
  function trackTimer(start, cancel, waiting) {
    wrap(window, start, (original, self, args) => {
      const callback = args[0];
      if (typeof callback !== 'function') return apply(original, self, args);
      const cause = currentCause();
      const delay = Number(args[1]) || 0;
      const counts = cause && delay <= cause.longestTimer;
      const end = begin(counts ? cause : null, 'timers');
      // A quick interval is an animation, awaited until cleared; a slow one, for its first tick.
      const animates = start === 'setInterval' && delay <= 100;
      args[0] = /** @this {unknown} */ function () {
        enter(counts ? cause : null);
        if (!animates) {
          waiting.delete(id);
          end();
        }
        return apply(callback, this, arguments);
      };
      const id = apply(original, self, args);
      if (counts) waiting.set(id, end);
      return id;
    });
    wrap(window, cancel, (original, self, args) => {
      waiting.get(args[0])?.();
      waiting.delete(args[0]);
      return apply(original, self, args);
    });
  }

  const timers = new Map();
  trackTimer('setTimeout', 'clearTimeout', timers);
  trackTimer('setInterval', 'clearInterval', timers);
  trackTimer('requestAnimationFrame', 'cancelAnimationFrame', new Map());
  trackTimer('requestIdleCallback', 'cancelIdleCallback', new Map());

  /** @type {(owner: any, name: string) => void} */
  function trackPromise(owner, name) {
    wrap(owner, name, (original, self, args) => {
      const cause = currentCause();
      const promise = apply(original, self, args);
      const end = begin(cause, 'requests');
      const noteFailure = (/** @type {boolean} */ failed) => cause && (cause.failed = failed);
      if (name === 'fetch') Promise.resolve(promise).then((response) => noteFailure(response?.status >= 500), () => noteFailure(true));
      return Promise.resolve(promise).finally(() => {
        enter(cause);
        end();
      });
    });
  }

  trackPromise(window, 'fetch');
  for (const name of ['json', 'text', 'blob', 'arrayBuffer']) trackPromise(Response.prototype, name);
  for (const name of ['text', 'arrayBuffer']) trackPromise(Blob.prototype, name);
  trackPromise(ReadableStreamDefaultReader.prototype, 'read');
  trackPromise(/** @type {any} */ (window).Scheduler?.prototype, 'postTask');

  /**
   * Tracks a call whose outcome is an event.
   * @param {any} owner
   * @param {string} name
   * @param {string} outcome
   * @param {number} [patience] Milliseconds to wait, where no outcome is promised.
   * @param {(self: any) => EventTarget | false} [sourceOf] False for a call that has no such outcome.
   */
  function trackEvent(owner, name, outcome, patience, sourceOf = (self) => self) {
    wrap(owner, name, (original, self, args) => {
      const source = sourceOf(self);
      if (!source) return apply(original, self, args);
      const cause = currentCause();
      const end = begin(cause, patience ? 'timers' : 'requests');
      if (cause) on(source, outcome, end, true);
      if (cause && patience) {
        later(() => {
          apply(unlisten, source, [outcome, end]);
          end();
        }, patience);
      }
      try {
        return apply(original, self, args);
      } catch (error) {
        end();
        throw error;
      }
    });
  }

  /** @type {WeakMap<XMLHttpRequest, Cause | null>} */
  const senders = new WeakMap();
  // Listening from construction puts this ahead of the page's own handlers.
  window.XMLHttpRequest = new Wrapper(XMLHttpRequest, {
    construct(original, args, subclass) {
      const request = Reflect.construct(original, args, subclass);
      for (const type of ['readystatechange', 'load', 'loadend']) {
        on(request, type, () => request.readyState > 1 && enter(senders.get(request) ?? null));
      }
      return request;
    },
  });
  wrap(XMLHttpRequest.prototype, 'send', (original, self, args) => {
    senders.set(self, currentCause());
    return apply(original, self, args);
  });
  trackEvent(XMLHttpRequest.prototype, 'send', 'loadend');
  for (const name of ['readAsText', 'readAsDataURL', 'readAsArrayBuffer']) trackEvent(FileReader.prototype, name, 'loadend');
  trackEvent(WebSocket.prototype, 'send', 'message', 700);
  trackEvent(Worker.prototype, 'postMessage', 'message', 700);
  // A worker that an action starts is given as long to report as one that is sent a message.
  window.Worker = new Wrapper(Worker, {
    construct(original, args, subclass) {
      const worker = Reflect.construct(original, args, subclass);
      const end = begin(currentCause(), 'timers');
      on(worker, 'message', end, true);
      later(end, 700);
      return worker;
    },
  });
  const workerPorts = new WeakSet();
  const workerPort = window.SharedWorker && Object.getOwnPropertyDescriptor(SharedWorker.prototype, 'port');
  if (workerPort) {
    wrap(workerPort, 'get', (original, self, args) => {
      const port = apply(original, self, args);
      workerPorts.add(port);
      return port;
    });
    Object.defineProperty(SharedWorker.prototype, 'port', workerPort);
  }
  trackEvent(MessagePort.prototype, 'postMessage', 'message', 700, (port) => workerPorts.has(port) && port);
  for (const name of ['back', 'forward', 'go']) trackEvent(History.prototype, name, 'popstate', 500, () => window);

  wrap(IDBDatabase.prototype, 'transaction', (original, self, args) => {
    const transaction = apply(original, self, args);
    const end = begin(currentCause(), 'timers');
    for (const type of ['complete', 'abort']) on(transaction, type, end, true);
    return transaction;
  });

  // Frameworks schedule their rendering through message ports.
  for (const channel of [MessagePort.prototype, BroadcastChannel.prototype]) {
    wrap(channel, 'postMessage', (original, self, args) => {
      begin(currentCause(), 'timers')();
      return apply(original, self, args);
    });
  }

  // Observers report at the next frame.
  const nextFrame = window.requestAnimationFrame.bind(window);
  /** Whether the page may be watching its own layout. One that ran before this script may be. */
  let observes = document.readyState !== 'loading';
  for (const observer of [IntersectionObserver, ResizeObserver]) {
    wrap(observer.prototype, 'observe', (original, self, args) => {
      observes = true;
      if (currentCause()) nextFrame(() => later(begin(currentCause(), 'timers')));
      return apply(original, self, args);
    });
  }

  on(bus, 'yoke:begin', (event) => {
    action = event.detail ? { longestTimer: event.detail, timers: 0, requests: 0, steps: 0 } : null;
    running = undefined;
  });
  on(bus, 'yoke:work', () => tell('yoke:answer', action ? `${action.timers},${action.requests},${action.steps},${Number(action.failed ?? 0)},${Number(observes)}` : ''));

  const closedHosts = new WeakSet();
  wrap(Element.prototype, 'attachShadow', (original, self, args) => {
    if (args[0]?.mode === 'closed') closedHosts.add(self);
    return apply(original, self, args);
  });

  /** The console's getEventListeners, which the driver hands over. @type {((target: EventTarget) => object) | undefined} */
  let listenersOf;
  on(bus, 'yoke:lend', (event) => (listenersOf = event.detail));
  const { keys } = Object;

  /**
   * Frameworks listen at the root, and keep each element's handlers on the element.
   * @param {any} el
   */
  const delegatedTo = (el) => keys(el).flatMap((key) => {
    if (!key.startsWith('__reactProps')) return /^(__|\$\$)(click|dblclick|mousedown|pointerdown)$/.test(key) ? key.slice(2) : [];
    const handlers = keys(el[key]).filter((name) => /^on[A-Z]/.test(name) && el[key][name]);
    return handlers.map((name) => name.slice(2).toLowerCase().replace('double', 'dbl'));
  });

  on(bus, 'yoke:listeners', (event) => {
    const target = event.relatedTarget;
    const types = listenersOf ? keys(listenersOf(target)) : [];
    if (target instanceof Element) types.push(...delegatedTo(target));
    if (closedHosts.has(target)) types.push('closed-root');
    if (types.length) tell('yoke:answer', ` ${types.join(' ')} `);
  });
})();
