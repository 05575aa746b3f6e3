/* exported setEnvironment */

/**
 * Runs ahead of a document's or a worker's own scripts. One shift serves a whole load, so the clocks of its frames,
 * workers and redirects agree, and all run at the true rate.
 *
 * @param {{shiftMs: number, seed: string | null, turn: number, languages: string | null}} setting
 */
function setEnvironment(setting) {
  'use strict';
  const { shiftMs, seed, turn, languages } = setting;
  // A frame's first page may take over the window of its empty document.
  const DONE = Symbol.for('reprise');
  if (DONE in Math) return;
  Object.defineProperty(Math, DONE, {});

  const realm = /** @type {any} */ (globalThis);
  const RealDate = Date;
  const realNow = Date.now;
  const now = () => realNow() + shiftMs;
  const { apply, construct } = Reflect;

  /**
   * Puts `replacement` in the place of a method, getter or setter, if there is one. A proxy keeps the name and length,
   * and still reads as native code, which polyfills check.
   *
   * @param {object | undefined} owner
   * @param {string} name
   * @param {'value' | 'get' | 'set'} part
   * @param {(real: Function, self: any, args: any[]) => unknown} replacement
   */
  function wrap(owner, name, part, replacement) {
    const property = owner && Object.getOwnPropertyDescriptor(owner, name);
    if (!property?.[part]) return;
    Object.defineProperty(owner, name, { [part]: new Proxy(property[part], { apply: replacement }) });
  }

  // Date.now and Math.random are called in hot loops, where a proxy would show.
  function shiftDate() {
    /** @type {Function} */
    const Shifted = function Date(/** @type {[]} */ ...args) {
      if (!new.target) return new RealDate(now()).toString();
      if (new.target !== Shifted) return construct(RealDate, args.length ? args : [now()], new.target);
      return args.length ? new RealDate(...args) : new RealDate(now());
    };
    Object.defineProperties(Shifted, Object.getOwnPropertyDescriptors(RealDate));
    realm.Date = RealDate.prototype.constructor = Shifted;
    Date.now = now;
  }

  function shiftFormats() {
    const { prototype } = Intl.DateTimeFormat;
    /** @type {(real: Function, self: unknown, args: unknown[]) => unknown} */
    const orNow = (real, self, [date = now()]) => apply(real, self, [date]);
    wrap(prototype, 'formatToParts', 'value', orNow);
    const formats = new WeakMap();
    wrap(prototype, 'format', 'get', (real, self) => {
      const format = apply(real, self, []);
      if (!formats.has(format)) formats.set(format, new Proxy(format, { apply: orNow }));
      return formats.get(format);
    });
  }

  function shiftTemporal() {
    const { Now, Instant } = realm.Temporal ?? {};
    const instant = () => Instant.fromEpochMilliseconds(now());
    const zoned = (zone = Now.timeZoneId()) => instant().toZonedDateTimeISO(zone);
    wrap(Now, 'instant', 'value', instant);
    wrap(Now, 'zonedDateTimeISO', 'value', (_real, _self, [zone]) => zoned(zone));
    for (const kind of ['DateTime', 'Date', 'Time']) {
      wrap(Now, `plain${kind}ISO`, 'value', (_real, _self, [zone]) => zoned(zone)[`toPlain${kind}`]());
    }
  }

  function shiftPerformance() {
    /** @type {(real: Function, self: unknown) => number} */
    const shifted = (real, self) => {
      const time = apply(real, self, []);
      return time && time + shiftMs; // 0 is for what has not happened
    };
    /** @type {(real: Function, self: any) => object} */
    const asRead = (real, self) => {
      const json = apply(real, self, []);
      for (const name in json) if (typeof json[name] === 'number') json[name] = self[name];
      return json;
    };
    const timing = realm.PerformanceTiming?.prototype;
    wrap(Performance.prototype, 'timeOrigin', 'get', shifted);
    for (const name in timing) wrap(timing, name, 'get', shifted);
    for (const owner of [Performance.prototype, timing]) wrap(owner, 'toJSON', 'value', asRead);
  }

  // The cookie jar keeps the true time.
  function shiftCookies() {
    wrap(realm.Document?.prototype, 'cookie', 'set', (real, self, [cookie]) => {
      const text = `${cookie}`.replace(/(;\s*expires\s*=)([^;]*)/gi, (whole, name, date) => {
        const time = RealDate.parse(date);
        return time > 0 ? name + new RealDate(time - shiftMs).toUTCString() : whole;
      });
      return apply(real, self, [text]);
    });
    wrap(realm.CookieStore?.prototype, 'set', 'value', (real, self, args) => {
      const expires = Number(args[0]?.expires);
      return apply(real, self, expires > 0 ? [{ ...args[0], expires: expires - shiftMs }] : args);
    });
  }

  /** Where a document is: the same for both builds, and not for two frames. A worker's seed has its number. */
  function place() {
    if (!realm.document) return '';
    let path = location.origin + location.pathname;
    for (let frame = realm; frame !== frame.parent; frame = frame.parent) {
      let index = 0;
      while (index < frame.parent.length && frame.parent[index] !== frame) index++;
      path += ` ${index}`;
    }
    return path;
  }

  /**
   * The sfc32 generator, stirred with `text`.
   *
   * @param {string} text
   */
  function generator(text) {
    const state = new Int32Array([1, 2, 3, 4]);
    const next = () => {
      const result = (state[0] + state[1] + state[3]++) | 0;
      state[0] = state[1] ^ (state[1] >>> 9);
      state[1] = state[2] + (state[2] << 3);
      state[2] = ((state[2] << 21) | (state[2] >>> 11)) + result;
      return result >>> 0;
    };
    for (let i = 0; i < text.length + 16; i++) {
      state[0] ^= text.charCodeAt(i);
      next();
    }
    return next;
  }

  // Two streams, so that a build that draws more numbers still makes the same ids.
  function seedChance() {
    const source = `${seed} ${place()}`;
    const number = generator(`numbers ${source}`);
    const word = generator(`ids ${source}${turn || ''}`);
    const random = () => (((number() >>> 5) * 2 ** 26 + (number() >>> 6)) / 2 ** 53 + turn) % 1;
    Math.random = random;
    wrap(realm.Crypto?.prototype, 'getRandomValues', 'value', (real, self, args) => {
      const array = apply(real, self, args); // for its errors
      const bytes = new Uint8Array(array.buffer, array.byteOffset, array.byteLength);
      for (let i = 0; i < bytes.length; i++) bytes[i] = word();
      return array;
    });
    wrap(realm.Crypto?.prototype, 'randomUUID', 'value', () => 'xxxxxxxx-xxxx-4xxx-yxxx-xxxxxxxxxxxx'
      .replace(/[xy]/g, (kind) => (kind === 'x' ? word() % 16 : 8 + (word() % 4)).toString(16)));
  }

  /** @param {readonly string[]} list */
  function setWorkerLanguages(list) {
    wrap(realm.WorkerNavigator?.prototype, 'languages', 'get', () => list);
    wrap(realm.WorkerNavigator?.prototype, 'language', 'get', () => list[0]);
  }

  if (shiftMs) for (const shift of [shiftDate, shiftFormats, shiftTemporal, shiftPerformance, shiftCookies]) shift();
  if (seed) seedChance();
  if (languages) setWorkerLanguages(Object.freeze(languages.split(',')));
}
