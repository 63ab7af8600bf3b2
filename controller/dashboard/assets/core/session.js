// The token lives as long as the tab. It is never a cookie, so no other site can have the browser send it.

import { pipelineLink } from './route.js';

const key = 'tsalps.token';

export const token = () => sessionStorage.getItem(key);

export const signOut = () => sessionStorage.removeItem(key);

/** @param {string} text  a token, or a link with a ticket */
export function signIn(text) {
  sessionStorage.setItem(key, settingsIn(text).get('ticket') ?? text.trim());
}

/**
 * Keeps a session in place of the token that it was given for. That is worth nothing to whoever has the port next.
 * @param {string|null} sent
 * @param {string|null} session
 */
export function trade(sent, session) {
  if (session && sent === token()) sessionStorage.setItem(key, session);
}

/**
 * Signs in with the ticket in the address, if there is one, and takes it out of the address bar and the tab's history.
 * The link may also name the pipeline to open.
 */
export function takeTicket() {
  const settings = settingsIn(location.hash);
  if (!settings.has('ticket')) return false;
  signIn(location.hash);
  const name = settings.get('pipeline');
  history.replaceState(null, '', name ? pipelineLink(name) : '#/');
  return true;
}

/** @param {string} link */
function settingsIn(link) {
  return new URLSearchParams(link.trim().split('#')[1]);
}
