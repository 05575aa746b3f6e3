/* exported takeClock */

/**
 * Takes over a document's timers, animation frames and idle callbacks, ahead of its own scripts. They run as usual, but
 * those to come are known, can be run early with the clock put forward, and can be stopped.
 *
 * Callbacks that keep setting themselves or each other are a chain, whose age is the sum of its delays. Past
 * HORIZON_MS a task is spent: nobody waits for it, and unless it is quick it never runs. So a carousel shows the same
 * slide on a slow machine as on a fast one. A single timer of up to LATE_MS can be let in afterwards.
 *
 * The date moves only by the delays of the tasks that have run, and for a loop that keeps reading it. environment.js
 * runs next, and builds Date on this Date.now.
 *
 * @param {number} startMs
 */
function takeClock(startMs) {
  'use strict';
  /**
   * @typedef {object} Task
   * @property {'timer' | 'frame' | 'idle'} kind
   * @property {number} id
   * @property {(value?: any) => void} callback
   * @property {string} text of the page's function
   * @property {string} source the same for each round of a loop
   * @property {number} delay
   * @property {boolean} repeats
   * @property {number} age
   * @property {number} due by performance.now
   * @property {number} date at which it is due
   * @property {() => void} disarm
   */
  const HORIZON_MS = 3000;
  const LATE_MS = 10000;
  const QUICK_MS = 500;
  const CHAIN_GAP_MS = 100;
  const FRAME_MS = 16;
  const IDLE_MS = 50;
  const PROMISE_DEPTH = 8;
  const LOOP_READS = 2000;
  const LOOP_GAP_MS = 50;

  const realm = /** @type {any} */ (globalThis);
  const { setTimeout, clearTimeout, requestAnimationFrame, cancelAnimationFrame } = window;
  const { requestIdleCallback, cancelIdleCallback, Promise } = window;
  const realNow = performance.now.bind(performance);
  const { toString } = Function.prototype;

  /** @type {Map<number, Task>} */
  const tasks = new Map();
  /** @type {Map<string, {age: number, until: number}>} */
  const chains = new Map();
  /** @type {Set<string>} the text of each function that has run */
  const familiar = new Set();
  /** @type {Task | null} the timer that is running, or whose promises are */
  let cause = null;
  let lastId = 0;
  let skipped = 0;
  let date = 0;
  let stopped = false;
  let reads = { count: 0, at: 0 };

  const now = () => realNow() + skipped;
  const isSpent = (/** @type {Task} */ task) => task.age > HORIZON_MS;
  const mayRun = (/** @type {Task} */ task) => !stopped && (!isSpent(task) || task.delay < QUICK_MS);

  /** @param {Task} task */
  function arm(task) {
    task.disarm();
    if (!mayRun(task)) return;
    if (task.kind === 'frame') {
      const handle = requestAnimationFrame((time) => run(task, time + skipped));
      task.disarm = () => cancelAnimationFrame(handle);
    } else if (task.kind === 'idle') {
      const handle = requestIdleCallback((deadline) => run(task, deadline), { timeout: QUICK_MS });
      task.disarm = () => cancelIdleCallback(handle);
    } else {
      const handle = setTimeout(() => run(task), task.due - now());
      task.disarm = () => clearTimeout(handle);
    }
  }

  /**
   * @param {Task} task
   * @param {number} age of its chain so far
   */
  function schedule(task, age) {
    task.age = age + Math.max(task.delay, FRAME_MS);
    task.due = now() + task.delay;
    task.date = date + Math.max(task.delay, age ? 1 : 0);
    tasks.set(task.id, task);
    arm(task);
  }

  /**
   * @param {Task} task
   * @param {unknown} [value]
   */
  function run(task, value) {
    task.disarm();
    if (!tasks.delete(task.id)) return;
    if (task.age > FRAME_MS || task.kind === 'timer') date = Math.max(date, task.date);
    reads.count = 0;
    if (task.repeats) schedule(task, task.age);
    const chain = { age: task.age, until: Infinity };
    if (!task.repeats) chains.set(task.source, chain);
    familiar.add(task.text);
    cause = task.kind === 'timer' && !task.repeats ? task : null;
    forgetCause();
    try {
      task.callback(value);
    } finally {
      // A request or a transition, of any length, may lie between the rounds of a slow chain.
      if (task.delay < QUICK_MS) chain.until = now() + CHAIN_GAP_MS;
    }
  }

  async function forgetCause() {
    for (let i = 0; i < PROMISE_DEPTH; i++) await null;
    cause = null;
  }

  /**
   * @param {Task['kind']} kind
   * @param {Function} given
   * @param {Task['callback']} callback
   * @param {number} delay
   */
  function add(kind, given, callback, delay, repeats = false) {
    // Bound functions all read alike, as do those that a framework wraps.
    const text = toString.call(given);
    const source = `${kind} ${Math.max(delay, QUICK_MS - 1)} ${text}`;
    const chain = chains.get(source);
    const task = { kind, id: ++lastId, callback, text, source, delay, repeats, age: 0, due: 0, date: 0, disarm() {} };
    const goesOn = chain && now() <= chain.until;
    const age = Math.max(goesOn ? chain.age : 0, cause && familiar.has(text) ? cause.age : 0);
    schedule(task, repeats ? 0 : age);
    return task.id;
  }

  /**
   * A proxy still reads as native code, which polyfills check.
   *
   * @param {any} owner
   * @param {string} name
   * @param {(args: any[], real: Function) => unknown} replacement
   */
  function replace(owner, name, replacement) {
    owner[name] = new Proxy(owner[name], { apply: (real, _self, args) => replacement(args, real) });
  }

  for (const name of ['setTimeout', 'setInterval']) {
    replace(realm, name, ([handler, delay, ...rest]) => {
      const given = typeof handler === 'function' ? handler : () => (0, eval)(`${handler}`);
      return add('timer', given, () => given.apply(realm, rest), Math.max(delay | 0, 0), name === 'setInterval');
    });
  }
  replace(realm, 'requestAnimationFrame', ([given], real) =>
    typeof given === 'function' ? add('frame', given, (time) => given(time), FRAME_MS) : real(given));
  replace(realm, 'requestIdleCallback', ([given], real) =>
    typeof given === 'function' ? add('idle', given, (deadline) => given(deadline), IDLE_MS) : real(given));
  for (const name of ['clearTimeout', 'clearInterval', 'cancelAnimationFrame', 'cancelIdleCallback']) {
    replace(realm, name, ([id]) => {
      tasks.get(Number(id))?.disarm();
      tasks.delete(Number(id));
    });
  }
  replace(Performance.prototype, 'now', now);
  Date.now = () => {
    const at = realNow();
    if (at - reads.at > LOOP_GAP_MS) reads.count = 0;
    if (++reads.count > LOOP_READS) date += at - reads.at;
    reads = { count: reads.count, at };
    return startMs + Math.floor(date);
  };

  const channel = new MessageChannel();
  /**
   * Runs `work` as a task of its own, after what the page has queued.
   *
   * @param {() => void} work
   * @returns {Promise<void>}
   */
  const inTurn = (work) => new Promise((resolve) => {
    channel.port1.onmessage = () => {
      resolve();
      work();
    };
    channel.port2.postMessage(null);
  });

  /** @param {Task} task */
  function argumentOf(task) {
    const end = realNow() + IDLE_MS;
    if (task.kind === 'idle') return { didTimeout: false, timeRemaining: () => Math.max(end - realNow(), 0) };
    return now();
  }

  /** @param {(task: Task) => boolean} test */
  function first(test) {
    let found;
    for (const task of tasks.values()) if (test(task) && !(found && found.due <= task.due)) found = task;
    return found;
  }

  return {
    HORIZON_MS,
    now,
    realNow,
    /** @param {boolean} onlyNew the next task that is worth waiting for */
    awaited: (onlyNew) => first((task) => !isSpent(task) && !(onlyNew && familiar.has(task.text))),
    /** Whether a quick chain runs on without end. */
    spins: () => [...tasks.values()].some((task) => isSpent(task) && task.delay < QUICK_MS),
    /** @returns {Promise<void>} once the next frame has been drawn */
    frame: () => new Promise((resolve) => {
      const late = setTimeout(resolve, QUICK_MS); // a document whose rendering is blocked has none
      requestAnimationFrame(() => setTimeout(() => resolve(clearTimeout(late))));
    }),
    /** @param {() => void} work for the next frame, after the page's own */
    inFrame: (work) => requestAnimationFrame(work),
    /** @param {number} ms */
    sleep: (ms) => new Promise((resolve) => setTimeout(resolve, ms)),
    /** @returns {Promise<boolean>} whether the page's thread has a moment to spare, as it has not during a sliced job */
    isIdle: () => new Promise((resolve) => {
      requestIdleCallback(({ didTimeout }) => resolve(!didTimeout), { timeout: CHAIN_GAP_MS });
    }),

    /** @param {number} end runs what is due until then, without waiting for it */
    async skipTo(end) {
      const began = realNow();
      for (let task; (task = first((one) => mayRun(one) && one.due <= end)); ) {
        const next = task;
        skipped += Math.max(next.due - now(), 0);
        await inTurn(() => run(next, argumentOf(next)));
        await inTurn(() => {}); // for a framework to render, and to set its timer again
        if (realNow() - began > CHAIN_GAP_MS) return;
      }
      skipped += Math.max(end - now(), 0);
      for (const task of tasks.values()) if (task.kind === 'timer') arm(task);
    },

    /** For when the page is at rest: what it sets later has another cause, such as a scroll. */
    endChains() {
      for (const chain of chains.values()) chain.until = Math.min(chain.until, now());
    },

    /** Says whether there was a late timer. */
    admitLate() {
      const late = [...tasks.values()].filter((task) =>
        isSpent(task) && task.age === task.delay && task.delay <= LATE_MS && !task.repeats);
      for (const task of late) {
        task.age = FRAME_MS;
        arm(task);
      }
      return late.length > 0;
    },

    /** @param {boolean} wanted */
    stop(wanted) {
      stopped = wanted;
      tasks.forEach(arm);
    },
  };
}
