import hljs from 'highlight.js';

export async function showEditor() {
  const { headline } = await (await fetch('/api/items')).json();
  const code = hljs.highlight('const answer = 6 * 7;', { language: 'javascript' }).value;
  document.body.innerHTML = `<h1 style="font-size: 64px">${headline}</h1><pre>${code}</pre>`;
}
