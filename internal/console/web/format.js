// Turning values into words.

export const count = (n, noun) => `${n.toLocaleString('en')} ${noun}${n === 1 ? '' : 's'}`;

export const sentence = (text = '') => text.replace(/^[a-z]+(?=[ ;,]|\. |$)/, (word) => (word === 'eksward' ? word : word[0].toUpperCase() + word.slice(1)));

// gist drops from a status's message the values that its steps change. The timeline has them.
export const gist = (message) => message.replace(/ \([a-z][^\s()]*: [^()]*(?: -> [^()]*\)|…$)/gi, '');

export const secondsBetween = (from, to) => (Date.parse(to) - Date.parse(from)) / 1000;

const units = [['d', 86400], ['h', 3600], ['m', 60], ['s', 1]];

// duration gives at most `parts` neighbouring units, as in "9m 30s".
export function duration(seconds, parts = 2) {
  let rest = Math.max(0, Math.round(seconds));
  const first = units.findIndex(([, size]) => rest >= size);
  if (first < 0) return '0s';
  return units.slice(first, first + parts).flatMap(([unit, size]) => {
    const n = Math.floor(rest / size);
    rest -= n * size;
    return n ? `${n}${unit}` : [];
  }).join(' ');
}

// relative takes the deployment's clock, as the browser's may be far from it.
export function relative(time, now) {
  const seconds = secondsBetween(time, now);
  return seconds <= -1 ? `in ${duration(-seconds)}` : `${duration(seconds, 1)} ago`;
}

export const stamp = (time) => `${new Date(time).toISOString().slice(0, 19).replace('T', ' ')} UTC`;

// who is the telling end of an ARN, such as Oncall/maria.
export const who = (actor) => actor.replace(/^arn:[^/]*\//, '');

// valueText shows a string without its quotes, and anything else as JSON.
export const valueText = (value) => (typeof value === 'string' && value !== '' ? value : JSON.stringify(value));
