/** @type {(tag: string, textContent: string) => HTMLElement} */
const element = (tag, textContent) => Object.assign(document.createElement(tag), { textContent });

/** @param {() => void} onPrint */
export async function showMenu(onPrint) {
  /** @type {{ headline: string, loaves: string[] }} */
  const { headline, loaves } = await (await fetch('/menu.json')).json();
  const button = element('button', 'Print the menu');
  button.addEventListener('click', onPrint);
  document.body.append(element('h1', headline), ...loaves.map((loaf) => element('p', loaf)), button);
}
