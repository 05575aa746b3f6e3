/* exported survey */

/**
 * Opens two connections to each origin, one at a time so that none waits behind another.
 *
 * @param {{origins: string[], stepMs: number}} options
 */
async function survey({ origins, stepMs }) {
  // Chrome keeps connections with and without credentials apart.
  for (const crossOrigin of [null, 'anonymous']) {
    for (const href of origins) {
      document.head.append(Object.assign(document.createElement('link'), { rel: 'preconnect', href, crossOrigin }));
      await new Promise((resolve) => setTimeout(resolve, stepMs));
    }
  }
  await new Promise((resolve) => setTimeout(resolve, stepMs));
}
