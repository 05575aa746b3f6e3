// Reads the two objects, and draws the page.
import { el, fill, guarded, named } from './dom.js';
import { interactReport } from './interact.js';
import { labReport } from './lab.js';
import { parityCard, parityPages } from './parity.js';
import { traceReport, viewReport } from './profiles.js';
import { conditionsOf } from './run.js';
import { sweepReport } from './sweep.js';
import { baseOf, trial } from './trial.js';
/** @import { AfterLoad, Lab, Parity, Pictures, Result } from './types.js' */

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

/** @typedef {Result & Lab & Parity & {kind?: undefined}} AnyResult */

/** What the report is of, and of which kind it is. @param {AnyResult | AfterLoad} result */
function subjectOf(result) {
  if (result.kind === 'view') return [result.file, result.comparison ? 'Two profiles, compared' : 'A profile'];
  if (result.kind === 'trace') return [result.builds.map(({ name }) => name).join(' and '), result.phase ? `A trace of the phase “${result.phase}”` : 'A trace'];
  if (result.kind === 'interact') return [result.url, `Interactions, rendered by ${result.renderer ?? 'an unknown renderer'}`];
  const first = result.sweep?.cells.find((cell) => cell.result)?.result ?? result;
  const page = result.dist ?? first.variants?.[baseOf(first)].finalUrl;
  const kind = result.pages ? 'Its pages, compared' : result.sweep ? 'A sweep' : `${result.conditions ? 'Replayed' : 'Measured'} on ${conditionsOf(result)}`;
  return [page, kind];
}

/** @param {AnyResult | AfterLoad} result */
function masthead(result) {
  const [page, kind] = subjectOf(result);
  return el(
    'header',
    el('h1', 'Reprise'),
    el('p', named(page), el('small', 'label' in result && result.label && [named(result.label), ' · '], kind)),
    themeButton(),
  );
}

/** @param {AnyResult | AfterLoad} result @param {Pictures | null} pictures */
function report(result, pictures) {
  if (result.kind === 'view') return viewReport(result, pictures);
  if (result.kind === 'trace') return traceReport(result, pictures);
  if (result.kind === 'interact') return interactReport(result);
  if (result.pages) return [parityCard(result), parityPages(result)];
  if (result.checks) return labReport(result, pictures);
  return result.sweep ? sweepReport(result, result.sweep, pictures) : trial(result, pictures);
}

function drawPage() {
  /** @type {[AnyResult | AfterLoad, Pictures | null]} */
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
