// Times as they are typed.

/**
 * @param {number} seconds
 * @returns {string} M:SS.mmm or H:MM:SS.mmm.
 */
export function stamp(seconds) {
  return new Date(Math.round(1000 * seconds)).toISOString().slice(11, -1).replace(/^00:0?|^0/, "");
}

/**
 * @param {string} text Such as 75.5, 1:15.5 or 00:01:15,500.
 * @returns {number} Seconds, or NaN.
 */
export function parseStamp(text) {
  if (!/^\d+(:[0-5]?\d){0,2}([.,]\d*)?$/.test(text.trim())) return NaN;
  return text.replace(",", ".").split(":").reduce((seconds, part) => 60 * seconds + Number(part), 0);
}
