// The API's codes and numbers, in plain words.

const FINGERS = ["thumb", "index", "middle", "ring", "little"];

export const POSITIONS = new Map([
  [0, "Finger not given"],
  ...FINGERS.map((finger, index) => [1 + index, `Right ${finger}`]),
  ...FINGERS.map((finger, index) => [6 + index, `Left ${finger}`]),
  [13, "Right four fingers"],
  [14, "Left four fingers"],
  [15, "Both thumbs"],
]);

export const STATES = { open: "Open", capture_again: "Waiting for new prints", decided: "Decided" };

export const VERDICTS = {
  same: "Same person",
  different: "Different people",
  capture_again: "Capture again",
};

export const ORIGINS = {
  check: "Registration check",
  override: "Overridden check",
  import: "Import",
  dedupe: "Duplicate search",
  manual: "By hand",
};

const REMEDIES = {
  "too small": "Too small: lay the finger flat, in the middle of the sensor.",
  "faint or smudged": "Faint or smudged: clean the sensor; dry a wet finger, moisten a dry one.",
  "few minutiae": "Too little detail: capture it again.",
};
const POOR = 40; // the quality under which the server always gives a reason
const [COMMON, MEASURED, BEYOND_WORDS] = [10, 60, 120]; // scores

/** How good a print is: a tone, a word, and what to do. `least` is the gallery's minimum. */
export function grade({ quality, reasons }, least = 0) {
  const advice = reasons.map((reason) => REMEDIES[reason] ?? sentence(reason));
  if (quality < least) advice.push(`This gallery needs a quality of ${least}.`);
  if (quality < Math.max(POOR, least)) return { tone: "bad", word: "Poor", advice };
  if (advice.length) return { tone: "warn", word: "Fair", advice };
  return { tone: "good", word: "Good", advice };
}

/** A case's state, or what was decided. */
export function standing({ state, pairs }) {
  if (state !== "decided") return STATES[state];
  return [...new Set(pairs.map(({ verdict }) => VERDICTS[verdict]))].join(", ");
}

/** What a score means. */
export function rarity(score) {
  if (score < COMMON) return "Strangers often score this.";
  const notation = score < MEASURED ? "standard" : "compact";
  const format = { notation, compactDisplay: "long", maximumSignificantDigits: 1 };
  const tries = (10 ** (Math.min(score, BEYOND_WORDS) / 10)).toLocaleString("en", format);
  const start = score > MEASURED ? "By estimate, strangers" : "Strangers";
  return `${start} score this ${score > BEYOND_WORDS ? "less than" : "about"} once in ${tries} comparisons.`;
}

/** Rounded down, so that a score under a threshold never looks like one that reaches it. */
export function points(score) {
  return score === null ? "" : String(Math.floor(score));
}

export function count(number, noun, plural = `${noun}s`) {
  return `${number.toLocaleString("en")} ${number === 1 ? noun : plural}`;
}

export function percent(share) {
  return `${Math.floor(share * 100)}%`;
}

/** From a Unix time or an ISO text, in the user's own time zone. */
export function when(time) {
  if (!time) return "Unknown";
  const date = new Date(typeof time === "number" ? time * 1000 : time);
  return date.toLocaleString(undefined, { dateStyle: "medium", timeStyle: "short" });
}

/** The server's messages start in lower case, and have no full stop. */
export function sentence(message) {
  const start = /^[a-z]+[ ,:;]/.test(message) ? message[0].toUpperCase() : message[0];
  return `${start}${message.slice(1)}${/[.?]$/.test(message) ? "" : "."}`;
}
