// Numbers and times as people read them. Each takes a missing value too, and gives a dash for it.

export const dash = '–';

/**
 * @template T
 * @param {(value: T) => string} write
 * @returns {(value: T|null|undefined) => string}
 */
const orDash = (write) => (value) => (value == null ? dash : write(value));

/** @param {number} value */
const brief = (value) => String(Number(value.toPrecision(value < 100 ? 2 : 3)));

/**
 * @param {number} value
 * @param {string[]} units  each a step larger than the one before
 */
function scaled(value, units, step = 1000) {
  let unit = 0;
  for (; value >= 999.5 && unit < units.length - 1; unit++) value /= step;
  return Number(value.toFixed(value < 1 ? 2 : unit > 0 && value < 100 ? 1 : 0)) + units[unit];
}

export const count = orDash((/** @type {number} */ value) => scaled(value, ['', 'k', 'M', 'G', 'T']));
export const exact = orDash((/** @type {number} */ value) => value.toLocaleString('en'));
export const rate = orDash((/** @type {number} */ value) => `${count(value)}/s`);
export const bytes = orDash((/** @type {number} */ value) => scaled(value, [' B', ' KiB', ' MiB', ' GiB', ' TiB'], 1024));
export const percent = orDash((/** @type {number} */ share) => `${Math.round(100 * share)}%`.replace('-', '−'));

export const span = orDash((/** @type {number} */ seconds) => {
  if (seconds === 0) return '0 s';
  if (seconds < 1e-6) return `${brief(seconds * 1e9)} ns`;
  if (seconds < 1e-3) return `${brief(seconds * 1e6)} µs`;
  if (seconds < 0.9995) return `${brief(seconds * 1e3)} ms`;
  if (seconds < 120) return `${brief(seconds)} s`;
  if (seconds < 7200) return `${brief(seconds / 60)} min`;
  return seconds < 172800 ? `${brief(seconds / 3600)} h` : `${brief(seconds / 86400)} days`;
});

const timeOfDay = new Intl.DateTimeFormat(undefined, { timeStyle: 'medium', hourCycle: 'h23' });
const dayAndTime = new Intl.DateTimeFormat(undefined, { dateStyle: 'medium', timeStyle: 'medium', hourCycle: 'h23' });

/** A time in the browser's zone, with its date unless that is today. */
export const moment = orDash((/** @type {string|number} */ time) => {
  const date = new Date(time);
  return (date.toDateString() === new Date().toDateString() ? timeOfDay : dayAndTime).format(date);
});

/**
 * @param {number} amount
 * @param {string} noun
 */
export function plural(amount, noun) {
  return `${exact(amount)} ${noun}${amount === 1 ? '' : 's'}`;
}

/**
 * @template T
 * @param {T[]} items
 * @param {(item: T) => number|null|undefined} amountOf
 */
export function sum(items, amountOf) {
  return items.reduce((total, item) => total + (amountOf(item) ?? 0), 0);
}
