import { token, trade } from './session.js';

/** An answer of the server's that is not a success. Any other failure of a request means that there was no answer. */
export class Refusal extends Error {
  /**
   * @param {number} status
   * @param {string} message
   */
  constructor(status, message) {
    super(message);
    this.status = status;
  }
}

/** A server that has not answered a question in this many milliseconds counts as out of reach. */
const patience = 8000;

const sessionHeader = 'Tsalps-Session';

/**
 * A tag for templates that escapes each value, so that a name stays one part of a path.
 * @param {TemplateStringsArray} parts
 * @param {...(string|number)} values
 */
export function path(parts, ...values) {
  return String.raw(parts, ...values.map(encodeURIComponent));
}

/**
 * @param {string} resource  under /v1
 * @param {AbortSignal} [signal]
 * @param {(key: string, value: any, context?: any) => any} [reviver]
 */
export function get(resource, signal, reviver) {
  return request(resource, { signal: AbortSignal.any([AbortSignal.timeout(patience), ...(signal ? [signal] : [])]) }, reviver);
}

/**
 * Asks for a change, and waits for as long as it takes.
 * @param {'POST'|'DELETE'} method
 * @param {string} resource
 * @param {object} [body]
 * @returns {Promise<import('./types.js').Outcome>}
 */
export function change(method, resource, body) {
  return request(resource, { method, body: JSON.stringify(body), headers: { 'Content-Type': 'application/json' } });
}

/**
 * A reviver that keeps a number as it was written wherever a double would change it, as with integers beyond 2^53.
 * JSON.stringify gives the same digits back.
 * @param {string} _
 * @param {any} value
 * @param {{source: string}} context
 */
export function exactly(_, value, context) {
  if (typeof value !== 'number' || String(value) === context.source) return value;
  return /** @type {any} */ (JSON).rawJSON(context.source);
}

/**
 * @param {string} resource
 * @param {RequestInit} options
 * @param {(key: string, value: any) => any} [reviver]
 */
async function request(resource, options, reviver) {
  const sent = token();
  const headers = { ...options.headers, Authorization: `Bearer ${sent}`, [sessionHeader]: 'wanted' };
  const response = await fetch(`v1/${resource}`, { ...options, headers, credentials: 'omit' });
  trade(sent, response.headers.get(sessionHeader));
  if (response.ok) return JSON.parse(await response.text(), reviver);
  // A proxy's page of error is not JSON.
  const answer = await response.json().catch(() => ({}));
  throw new Refusal(response.status, answer.detail ?? answer.error ?? `the server answered with status ${response.status}`);
}
