import js from '@eslint/js';
import globals from 'globals';

export default [
  { ignores: ['build*/'] },
  js.configs.recommended,
  { rules: { eqeqeq: ['error', 'smart'], 'no-var': 'error', 'prefer-const': 'error' } },
  // .mjs runs in Node, and .js in a page.
  { files: ['**/*.mjs'], languageOptions: { globals: globals.nodeBuiltin } },
  { files: ['**/*.js'], languageOptions: { globals: globals.browser } },
  // These tests hold functions that they send to a page.
  { files: ['tests/e2e/*.mjs'], languageOptions: { globals: globals.browser } },
  // What the program embeds, it evaluates as classic scripts.
  { files: ['{browser,harness,proxy,recorder}/**/*.js'], languageOptions: { sourceType: 'script' } },
  { files: ['harness/html/page/*.js', 'harness/demo/app/**/*.js'], languageOptions: { sourceType: 'module' } },
];
