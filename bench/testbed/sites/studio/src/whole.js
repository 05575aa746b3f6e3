// One bundle, with a compiler, a formatter and charts that only a click needs.
import { showEditor } from './editor.js';
import { compile } from './tools.js';

addEventListener('click', () => compile(document.body.innerText));
showEditor();
