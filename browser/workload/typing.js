/* exported typing */

/**
 * The probe's part that sees whether typed text arrives.
 *
 * @param {import('./kit.js').Kit} kit
 */
function typing({ until, find, lineage, describe, focused }) {
  const ARRIVES_WITHIN_MS = 1000;
  const SENDING_KEYS = ['Enter', ',', ';']; // of a form, or of one in a row of tags

  /**
   * The fields that got keys, as a code may be spread over several; what they held before a key that may
   * empty them; and whether they changed at all. `shown` is the text of the step's element before the keys.
   *
   * @type {{fields: Set<Element>, sent: string, before: string, changed: boolean, shown: string} | undefined}
   */
  let watch;

  /** @param {Element | null} element */
  const takesText = (element) => element?.matches(':read-write, select') || Object(element).editContext;

  /** @param {Element} field */
  function valueOf(field) {
    if (field instanceof HTMLSelectElement) return field.selectedOptions[0]?.text ?? '';
    return field instanceof HTMLInputElement || field instanceof HTMLTextAreaElement ? field.value : field.textContent;
  }

  const held = () => [...(watch?.fields ?? [])].map(valueOf).join('');

  addEventListener(
    'keydown',
    ({ key }) => {
      const field = focused();
      if (!watch || !field || !takesText(field)) return;
      watch.fields.add(field);
      if (SENDING_KEYS.includes(key)) watch.sent += held();
    },
    { capture: true, passive: true },
  );
  addEventListener('input', () => watch && (watch.changed = true), { capture: true, passive: true });

  /**
   * Whether the focus is in the element, so that no click has to put it there. A click would open a select's list,
   * which keeps the keys from the page, so that is given the focus here.
   *
   * @param {{selector: string}} step
   */
  function hasFocus({ selector }) {
    const element = find(selector);
    if (element instanceof HTMLSelectElement) element.focus();
    return typeof element !== 'string' && Boolean(takesText(focused())) && lineage(focused()).includes(element);
  }

  /**
   * A code editor takes keys in a hidden field that it empties, and draws the text itself.
   *
   * @param {string | null} selector
   */
  function shownIn(selector) {
    const element = selector ? find(selector) : '';
    return typeof element === 'string' ? '' : (element.textContent ?? '');
  }

  // One that shows what is typed is still marked for password managers.
  const isInPassword = () => Boolean(focused()?.matches('[type=password], [autocomplete$=-password]'));

  /** @param {{selector: string | null, timeoutMs: number}} step */
  async function watchTyping({ selector, timeoutMs }) {
    const field = await until(timeoutMs, () => {
      const element = focused();
      if (element && takesText(element)) return element;
      return `the focus is on ${element ? describe(element) : 'nothing'}, which takes no text`;
    });
    watch = { fields: new Set([field]), sent: '', before: valueOf(field) ?? '', changed: false, shown: shownIn(selector) };
  }

  /**
   * A mask adds, drops and changes punctuation, case and leading zeros, so only the order of the rest counts.
   *
   * @param {string} text
   * @param {string} value
   */
  function isIn(text, value) {
    const letters = (/** @type {string} */ all) => all.normalize('NFKD').toLowerCase().match(/[\p{L}\p{N}]/gu) ?? [];
    /** @type {string[]} */
    const wanted = letters(text.replace(/\b0+(?=\d)/g, ''));
    let found = 0;
    for (const letter of letters(value)) if (letter === wanted[found]) found++;
    return found === wanted.length;
  }

  /** @param {{selector: string | null, text: string}} step */
  async function checkTyping({ selector, text }) {
    const seen = watch;
    if (!seen) return; // the keys led to this document
    await until(ARRIVES_WITHIN_MS, () => {
      const [first] = seen.fields;
      const now = focused();
      if (!first.isConnected && now && takesText(now)) seen.fields.add(now);
      const value = seen.sent + held();
      const changed = seen.changed || value !== seen.before;
      // The value of a date or a time is not in the order in which it is typed.
      const isReordered = first.matches('[type=date], [type=time], [type=datetime-local], [type=month], [type=week]');
      if (changed && (isReordered || isIn(text, value))) return null;
      const shown = shownIn(selector);
      if (shown !== seen.shown && isIn(text, shown)) return null;
      return `${changed && value ? 'not all of the text arrived' : 'the text did not arrive'} in ${describe(first)}`;
    });
    watch = undefined;
  }

  return { hasFocus, isInPassword, watchTyping, checkTyping };
}
