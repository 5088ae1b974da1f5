// Tells when a page has nothing more to do. It follows the page's timers, animations, workers and databases, and the elements that it adds.

/** A timer up to this long is waited for, as are an animation, the answer of a worker or a database, and a page that keeps adding elements. */
const longestDelay = 1500;
/** A timer that repeats is waited for only this long after the page's last request or new element. */
const repeatWindow = 500;

const { setTimeout, setInterval, clearTimeout, requestAnimationFrame, requestIdleCallback } = window;
const now = performance.now.bind(performance);

/** @typedef {{ due: number, delay: number, kind: string, isInterval: boolean, turn: number }} Timer */
/** @type {Map<number, Timer>} the page's timers that are yet to fire, by id */
const timers = new Map();
/** @type {Map<string, number>} how often timers of each callback and delay have fired since the last input */
const firings = new Map();
/** @type {Map<Worker, number>} the page's workers, each with the time until which its answer is awaited */
const workers = new Map();
/** @type {Map<EventTarget, number>} the same for IndexedDB's requests and transactions */
const transactions = new Map();
/** When the page began to ask for one frame after another, and when it last asked. */
const frameLoop = { start: -Infinity, last: -Infinity };
/** What the page had done when its loops last brought something new, and when it last had input. */
const progress = { requests: 0, growth: -Infinity, input: now() };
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
      const timer = { due: now() + delay, delay, kind, isInterval, turn: firings.get(kind) ?? 0 };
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

window.requestAnimationFrame = new Proxy(requestAnimationFrame, {
  apply(native, _, args) {
    if (now() - frameLoop.last > 250) frameLoop.start = now();
    frameLoop.last = now();
    return native(...args);
  },
});

for (const [holder, name] of [[IDBFactory.prototype, "open"], [IDBDatabase.prototype, "transaction"]]) {
  holder[name] = new Proxy(holder[name], {
    apply(native, self, args) {
      const work = Reflect.apply(native, self, args);
      transactions.set(work, now() + longestDelay);
      for (const end of name == "open" ? ["success", "error"] : ["complete", "abort"]) work.addEventListener(end, () => transactions.delete(work) && wake());
      return work;
    },
  });
}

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
    const repeats = timer.isInterval || Math.min(timer.turn, firings.get(timer.kind) ?? 0) >= mostFirings(timer.delay);
    if (repeats ? timer.delay <= repeatWindow && timer.due <= windowEnd + 50 : timer.delay <= longestDelay) next = Math.min(next, timer.due);
  }
  for (const until of [...workers.values(), ...transactions.values()]) if (until > now()) next = Math.min(next, until);
  if (isAnimating(lastTraffic)) next = Math.min(next, now() + 30);
  return next == Infinity ? 0 : next;
}

/**
 * @param {number} lastTraffic
 * @returns {boolean} whether an animation is under way that will soon end, after which the page may go on
 */
function isAnimating(lastTraffic) {
  if (now() - lastTraffic > longestDelay + repeatWindow) return false;
  return (now() - frameLoop.last < 60 && now() - frameLoop.start < longestDelay) || document.getAnimations().some((each) =>
    each.playState == "running" && each.timeline == document.timeline && each.effect.getComputedTiming().endTime - each.currentTime <= longestDelay);
}

/**
 * A loop that fetches something new and shows it is at work, as for a search whose results come in batches. It is
 * waited for anew, but not for ever.
 * @param {number} requests the count of different ones since the last input
 * @param {number} patience
 */
function noteProgress(requests, patience) {
  if (requests > progress.requests && lastGrowth > progress.growth && now() - progress.input < 2 * patience) {
    Object.assign(progress, { requests, growth: lastGrowth });
    firings.clear();
  }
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
 * @param {number} requests the count of different ones since the last input
 * @returns {Promise<boolean>} whether the page is calm
 */
probe.settle = async (quietFor, patience, requests) => {
  const lastTraffic = now() - quietFor;
  const grewBefore = lastGrowth;
  await nextFrame();
  if (document.readyState != "complete" || isSeeding) return false;
  if (quietFor > patience) return true;
  noteProgress(requests, patience);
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
probe.beginInput = () => {
  firings.clear();
  Object.assign(progress, { requests: 0, input: now() });
};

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
