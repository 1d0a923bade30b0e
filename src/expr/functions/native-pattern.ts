// The runtime's regular expressions are many times faster than RE2 in JavaScript, but they backtrack. So they serve
// only for a pattern that means the same in both, and for ASCII text too short for backtracking to get out of hand.

/** The maximum number of ways in which a match may be tried, for each character of the text. So many cost about what RE2 does. */
const MAX_ATTEMPTS = 1000
/** The runtime keeps a backtracking position for each character that a repeat has passed. */
const MAX_TEXT_LENGTH = 100_000
const IGNORE_CASE = '(?i)'
const ESCAPE = String.raw`\\[dDwWtnr]|\\[!-/:-@[-\x60{-~]`
/** Of a class, only ranges between letters or digits, and a dash at either end. */
const CLASS = String.raw`\[\^?-?(?:[a-zA-Z\d]-[a-zA-Z\d]|\\s|${ESCAPE}|[ -,.-Z^-~])+-?\]`
const ATOM = String.raw`${CLASS}|\\[sS]|${ESCAPE}|[ -#%-',-/\d:->@-Z_-z~]`
const COUNT = String.raw`[*+?]|\{(?:0|[1-9]\d*)(?:,(?:0|[1-9]\d*)?)?\}`
const TOKEN = new RegExp(String.raw`(${ATOM})(?:(${COUNT})\??)?|\((?:\?:)?|\)(?:\?\??)?|[|^$]|\\b`, 'gy')
const SPACES = String.raw`\t\n\f\r `
/** Where RE2 differs from the runtime over ASCII. */
const TRANSLATIONS: Record<string, string> = { '.': '[^\\n]', '\\s': `[${SPACES}]`, '\\S': `[^${SPACES}]` }

interface Token {
  /** In the runtime's syntax. */
  text: string
  /** For one character: what matches it, and how often it comes. */
  atom?: string
  count?: string
}

export interface NativePattern {
  regexp: RegExp
  /** The longest text that it may be used on. */
  longest: number
}

/** For a valid RE2 pattern in which nothing but single characters repeat. */
export function translatePattern(source: string): NativePattern | undefined {
  const flags = source.startsWith(IGNORE_CASE) ? 'i' : ''
  const tokens = tokenizePattern(source.slice(flags === '' ? 0 : IGNORE_CASE.length))
  if (tokens === undefined || hasEmptyOption(tokens)) return undefined
  const forks = tokens.filter(({ text, atom }) => atom === undefined && /^(\||\)\?)/.test(text)).length
  // Without a fork, brackets do not change what follows what.
  const steps = forks > 0 ? tokens : tokens.filter(({ text, atom }) => atom !== undefined || !/^[()]/.test(text))
  const repeats = steps.flatMap((token, i) =>
    isRepeat(token) ? [isDeterministicRepeat(token, steps[i + 1], flags)] : [],
  )
  const isAnchored = steps[0]?.text === '^' && !hasTopLevelAlternation(tokens)
  // Each start, and each end of a repeat that what follows does not determine, multiplies the tries by the text's length.
  const power = +!isAnchored + repeats.filter((isDetermined) => !isDetermined).length + +repeats.includes(true)
  const tries = MAX_ATTEMPTS / 2 ** (forks + steps.filter(({ count }) => count === '?').length)
  if (tries < 1) return undefined
  const longest = power <= 1 ? MAX_TEXT_LENGTH : tries ** (1 / (power - 1))
  return { regexp: new RegExp(tokens.map(({ text }) => text).join(''), `g${flags}`), longest }
}

function tokenizePattern(source: string): Token[] | undefined {
  const matches = [...source.matchAll(TOKEN)]
  if (matches.reduce((length, [text]) => length + text.length, 0) < source.length) return undefined
  return matches.map(([text, written, count]) => {
    if (written === undefined) return { text }
    const atom = TRANSLATIONS[written] ?? written.replace(/\\./g, (pair) => (pair === '\\s' ? SPACES : pair))
    return { text: atom + text.slice(written.length), atom, count }
  })
}

function isRepeat({ count }: Token): boolean {
  return count !== undefined && /[*+,]/.test(count)
}

function isRequired({ atom, count = '' }: Token): boolean {
  return atom !== undefined && !/^([*?]|\{0)/.test(count)
}

/** Whether a repeat can end at only one position, since what must follow it cannot continue it. */
function isDeterministicRepeat({ atom }: Token, next: Token | undefined, flags: string): boolean {
  if (next === undefined || next.text === '$') return true
  const ascii = String.fromCharCode(...Array(128).keys())
  return isRequired(next) && !new RegExp(`(?=${atom})${next.atom}`, flags).test(ascii)
}

/** The engines differ over an optional group that matches nothing. One that starts with a character never does. */
function hasEmptyOption(tokens: Token[]): boolean {
  const mayBeEmpty: boolean[] = [false]
  return tokens.some(({ text, atom }, i) => {
    if (atom !== undefined) return false
    if (text[0] === '(') mayBeEmpty.push(false)
    if ((text[0] === '(' || text === '|') && !(i + 1 < tokens.length && isRequired(tokens[i + 1])))
      mayBeEmpty[mayBeEmpty.length - 1] = true
    return text[0] === ')' && mayBeEmpty.pop() && text !== ')'
  })
}

function hasTopLevelAlternation(tokens: Token[]): boolean {
  let depth = 0
  return tokens.some(({ text, atom }) => {
    if (atom === undefined) depth += +(text[0] === '(') - +(text[0] === ')')
    return text === '|' && depth === 0
  })
}
