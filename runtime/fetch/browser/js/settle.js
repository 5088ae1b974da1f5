// Tells when a page has nothing more to do. It follows the page's timers and workers, and the elements that it adds.

/** A timer up to this long is waited for, as are a worker's answer and a page that keeps adding elements. */
const longestDelay = 1500;
/** A timer that repeats is waited for only this long after the page's last request or new element. */
const repeatWindow = 500;

const { setTimeout, setInterval, clearTimeout, requestAnimationFrame, requestIdleCallback } = window;
const now = performance.now.bind(performance);

/** @typedef {{ due: number, delay: number, repeats: boolean }} Timer */
/** @type {Map<number, Timer>} the page's timers that are yet to fire, by id */
const timers = new Map();
/** @type {Map<string, number>} how often timers of each callback and delay have fired since the last input */
const firings = new Map();
/** @type {Map<Worker, number>} the page's workers, each with the time until which its answer is awaited */
const workers = new Map();
let lastGrowth = -Infinity;
let isHalted = false;
/** @type {() => void} ends the wait of settle early */
let wake = () => {};

/**
 * @param {typeof setTimeout} native
 * @param {boolean} isInterval
 * @returns {typeof setTimeout} one that notes its timers
 */
function watched(native, isInterval) {
  return new Proxy(native, {
    apply(_, self, [callback, wanted, ...args]) {
      if (isHalted) return 0;
      const delay = Math.max(0, Number(wanted) || 0);
      const kind = delay > longestDelay ? "" : delay + Function.prototype.toString.call(typeof callback == "function" ? callback : native).slice(0, 200);
      const timer = { due: now() + delay, delay, repeats: isInterval || (firings.get(kind) ?? 0) >= mostFirings(delay) };
      const id = native(function () {
        timer.due = now() + delay;
        if (!isInterval) timers.delete(id);
        if (kind) firings.set(kind, (firings.get(kind) ?? 0) + 1);
        return typeof callback == "function" ? Reflect.apply(callback, this, args) : (0, eval)(String(callback));
      }, delay);
      timers.set(id, timer);
      return id;
    },
  });
}

/**
 * A helper such as sleep() gives all its timers one callback, so a few firings do not yet make a loop.
 * @param {number} delay
 * @returns {number} the firings after which a timer counts as repeating
 */
function mostFirings(delay) {
  return delay > repeatWindow ? 2 : 4;
}

window.setTimeout = watched(setTimeout, false);
window.setInterval = watched(setInterval, true);
for (const name of ["clearTimeout", "clearInterval"]) {
  window[name] = new Proxy(window[name], {
    apply(native, _, [id]) {
      if (timers.delete(Number(id))) wake();
      native(id);
    },
  });
}

window.Worker = new Proxy(Worker, {
  construct(native, args, kind) {
    const worker = Reflect.construct(native, args, kind);
    const answered = () => {
      workers.set(worker, 0);
      wake();
    };
    workers.set(worker, now() + longestDelay);
    worker.addEventListener("message", answered);
    worker.addEventListener("error", answered);
    return worker;
  },
});
Worker.prototype.postMessage = new Proxy(Worker.prototype.postMessage, {
  apply(native, worker, args) {
    workers.set(worker, now() + longestDelay);
    return Reflect.apply(native, worker, args);
  },
});

// A service worker would answer requests out of sight. Pages are written to work without one.
if (window.ServiceWorkerContainer) ServiceWorkerContainer.prototype.register = () => new Promise(() => {});

const growth = new MutationObserver((changes) => {
  if (changes.some((change) => [...change.addedNodes].some((node) => node.nodeType == Node.ELEMENT_NODE))) lastGrowth = now();
});

/** @param {Node} root a document or a shadow root */
function watchGrowth(root) {
  growth.observe(root, { childList: true, subtree: true });
}
addEventListener("DOMContentLoaded", () => watchGrowth(document));

/**
 * @param {number} lastTraffic when the page's last request or input was
 * @returns {number} when to look again, or 0 if nothing is awaited
 */
function nextDue(lastTraffic) {
  const windowEnd = Math.min(Math.max(lastTraffic, lastGrowth) + repeatWindow, lastTraffic + 2 * longestDelay);
  let next = Infinity;
  for (const timer of timers.values()) {
    if (timer.repeats ? timer.delay <= repeatWindow && timer.due <= windowEnd + 50 : timer.delay <= longestDelay) next = Math.min(next, timer.due);
  }
  for (const until of workers.values()) if (until > now()) next = Math.min(next, until);
  return next == Infinity ? 0 : next;
}

/** @returns {Promise<void>} settles once the page has been laid out and observers have run; a hidden frame never is */
function nextFrame() {
  return new Promise((resolve) => {
    const overdue = setTimeout(resolve, 100);
    requestAnimationFrame(() => {
      clearTimeout(overdue);
      requestIdleCallback(() => resolve(), { timeout: 50 });
    });
  });
}

/**
 * Waits a little for the page. The caller asks again until it is calm with no request in between.
 * @param {number} quietFor how long ago the last request or input was
 * @param {number} patience how long after that to stop waiting for anything but the load
 * @returns {Promise<boolean>} whether the page is calm
 */
probe.settle = async (quietFor, patience) => {
  const lastTraffic = now() - quietFor;
  const grewBefore = lastGrowth;
  await nextFrame();
  if (document.readyState != "complete" || isSeeding) return false;
  if (quietFor > patience) return true;
  const due = nextDue(lastTraffic);
  if (due) {
    await new Promise((resolve) => {
      wake = resolve;
      setTimeout(resolve, Math.min(due - now() + 1, 100));
    });
    return false;
  }
  return lastGrowth == grewBefore || quietFor > longestDelay;
};

/** Comes before any input, whose timers are then waited for however often the like have fired. */
probe.beginInput = () => firings.clear();

/** @param {string} url where to send this frame */
probe.go = (url) => location.assign(url);

/**
 * Stops the page for good, so that it does nothing during the window's next one.
 * @returns {string} its URL
 */
probe.halt = () => {
  reportStorage();
  isHalted = true;
  for (const id of timers.keys()) clearTimeout(id);
  for (const worker of workers.keys()) worker.terminate();
  window.requestAnimationFrame = window.requestIdleCallback = () => 0;
  window.fetch = () => new Promise(() => {});
  XMLHttpRequest.prototype.send = () => {};
  window.name = "";
  document.open(); // this drops its elements and listeners
  document.close();
  return location.href;
};
