/* Finds what is plainly wrong with a CSS selector, without a browser. The browser is the judge of the rest. */
#pragma once

/* The cause and the cure, to follow the selector's name: "is empty; ...". It is static, and quotes nothing. NULL if no
 * fault is found. */
const char *selector_fault(const char *selector);
