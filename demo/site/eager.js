// The deployed build's main.js: the menu waits for the printing code.
import { showMenu } from './menu.js';
import { printMenu } from './printing.js';

showMenu(printMenu);
