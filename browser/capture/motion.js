/* exported stopMotion */

/**
 * Ends the motion that Chrome itself drives: CSS and Web Animations, SMIL, video and the caret. What has an end is put
 * there, and the page hears that it has ended. A constructed style sheet is not subject to the page's CSP.
 */
function stopMotion() {
  'use strict';
  const SMIL_SECONDS = 3600;
  const PAUSED = 'data-reprise-paused';
  const sheet = new CSSStyleSheet();
  // In a layer, as its important rules beat the page's own. A transition of no length would send no event.
  sheet.replaceSync(`@layer reprise {
    :not([${PAUSED}]), :not([${PAUSED}])::before, :not([${PAUSED}])::after, ::backdrop {
      animation-duration: 0s !important; animation-delay: 0s !important; animation-iteration-count: 1 !important;
    }
    *, ::before, ::after {
      caret-color: transparent !important; scroll-behavior: auto !important; image-animation: stopped !important;
    }
  }`);

  /** @type {Set<Document | ShadowRoot>} */
  const roots = new Set();

  /** @param {Animation} animation */
  function end(animation) {
    if (animation.playState !== 'running' || !(animation.timeline instanceof DocumentTimeline)) return false;
    if (animation.playbackRate && animation.effect?.getComputedTiming().endTime !== Infinity) {
      animation.finish();
    } else {
      animation.pause();
      animation.currentTime = 0;
    }
    return true;
  }

  /**
   * An animation of no length is over even if it is paused, and would show what the page has yet to reveal.
   *
   * @param {Event} event
   */
  function spareIfPaused(event) {
    const { target, pseudoElement } = /** @type {AnimationEvent} */ (event);
    if (!(target instanceof Element) || !getComputedStyle(target, pseudoElement).animationPlayState.includes('paused')) return;
    target.toggleAttribute(PAUSED, true);
    if (event.type === 'animationend' && !(/** @type {AnimationEvent} */ (event).elapsedTime)) event.stopImmediatePropagation();
  }

  /** @param {Document | ShadowRoot} root */
  function adopt(root) {
    if (!root.adoptedStyleSheets.includes(sheet)) root.adoptedStyleSheets = [...root.adoptedStyleSheets, sheet];
  }

  /** @param {string} selector */
  const all = (selector) => [...roots].flatMap((root) => [...root.querySelectorAll(selector)]);

  /** @param {HTMLVideoElement} video */
  function rewind(video) {
    if (video.paused && !video.played.length && !video.autoplay) return false;
    video.pause();
    if (video.currentTime || video.autoplay) video.currentTime = 0;
    video.autoplay = false;
    return video.seeking || (video.networkState === video.NETWORK_LOADING && video.readyState < video.HAVE_CURRENT_DATA);
  }

  return {
    all,
    roots,
    /** @param {Document | ShadowRoot} root */
    add(root) {
      roots.add(root);
      for (const type of ['animationstart', 'animationend']) root.addEventListener(type, spareIfPaused, true);
      adopt(root);
    },
    /** Says whether any animation was running. */
    endAnimations() {
      const shown = [...roots].filter((root) => root.isConnected);
      shown.forEach(adopt); // the page may have set its own list
      return shown.flatMap((root) => root.getAnimations()).filter(end).length > 0;
    },
    /** Says whether a video has yet to show its first frame. */
    stopMedia() {
      for (const svg of /** @type {SVGSVGElement[]} */ (all('svg:has(animate, animateMotion, animateTransform, set)'))) {
        svg.pauseAnimations();
        svg.setCurrentTime(SMIL_SECONDS);
      }
      return /** @type {HTMLVideoElement[]} */ (all('video')).filter(rewind).length > 0;
    },
  };
}
