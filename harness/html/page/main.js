// Reads the two objects, and draws the page.
import { el, fill, guarded, named } from './dom.js';
import { labReport } from './lab.js';
import { conditionsOf } from './run.js';
import { sweepReport } from './sweep.js';
import { baseOf, trial } from './trial.js';
/** @import { Lab, Pictures, Result } from './types.js' */

/** @param {string} id */
const embedded = (id) => JSON.parse(document.getElementById(id)?.textContent ?? 'null');

function themeButton() {
  let dark = matchMedia('(prefers-color-scheme: dark)').matches;
  const label = () => (dark ? 'Light' : 'Dark');
  const button = el('button', label());
  button.addEventListener('click', () => {
    dark = !dark;
    document.documentElement.style.colorScheme = dark ? 'dark' : 'light';
    fill(button, label());
  });
  return button;
}

/** @param {Result} result */
function masthead(result) {
  const first = result.sweep?.cells.find((cell) => cell.result)?.result ?? result;
  const page = result.dist ?? first.variants?.[baseOf(first)].finalUrl;
  const kind = result.sweep ? 'A sweep' : `${result.conditions ? 'Replayed' : 'Measured'} on ${conditionsOf(result)}`;
  return el(
    'header',
    el('h1', 'Reprise'),
    el('p', named(page), el('small', result.label && [named(result.label), ' · '], kind)),
    themeButton(),
  );
}

/** @param {Result & Lab} result @param {Pictures | null} pictures */
function report(result, pictures) {
  if (result.checks) return labReport(result, pictures);
  return result.sweep ? sweepReport(result, result.sweep, pictures) : trial(result, pictures);
}

function drawPage() {
  /** @type {[Result & Lab, Pictures | null]} */
  const [result, pictures] = [embedded('result'), embedded('pictures')];
  document.body.append(
    el(
      'main',
      guarded(() => masthead(result)),
      guarded(() => report(result, pictures)),
    ),
  );
  document.title = `${document.querySelector('.sentence')?.textContent ?? 'A report'} – Reprise`;
}

drawPage();
