// The candidate's main.js: the printing code loads on the click.
import { showMenu } from './menu.js';

showMenu(async () => (await import('./printing.js')).printMenu());
