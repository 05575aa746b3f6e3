// The click's code loads on the click.
import { showEditor } from './editor.js';

addEventListener('click', async () => (await import('./tools.js')).compile(document.body.innerText));
showEditor();
