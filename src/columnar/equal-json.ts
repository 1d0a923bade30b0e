/**
 * An escape, a quote or a number. One match for an entire string could overflow the regular expression engine's stack.
 */
const TOKEN = /\\.|"|(-?)(\d+)(?:\.(\d+))?(?:[eE]([+-]?\d+))?/g

/** Whether two JSON texts hold the same value, however they format numbers and strings and order their keys. */
export function isEqualJson(a: string, b: string): boolean {
  try {
    return isEqualValue(parseExactly(a), parseExactly(b))
  } catch (error) {
    // A self-describing file can annotate any text as json.
    if (error instanceof SyntaxError) return false
    throw error
  }
}

/** Parses with every string marked `s`, and every number as a string marked `n`, so that none is rounded. */
function parseExactly(text: string): unknown {
  let inString = false
  const taggedText = text.replace(
    TOKEN,
    (token, sign: string, integerDigits?: string, fraction = '', exponent = '0') => {
      if (token === '"') {
        inString = !inString
        return inString ? '"s' : token
      }
      if (inString || integerDigits === undefined) return token
      const digits = (integerDigits + fraction).replace(/^0+/, '')
      let length = digits.length
      while (digits[length - 1] === '0') length--
      const power = BigInt(exponent) + BigInt(digits.length - length - fraction.length)
      return length === 0 ? '"n0"' : `"n${sign}${digits.slice(0, length)}e${power}"`
    },
  )
  return JSON.parse(taggedText)
}

/** An absent key equals a null. */
function isEqualValue(a: unknown, b: unknown): boolean {
  if (typeof a !== 'object' || typeof b !== 'object' || a === null || b === null) return (a ?? null) === (b ?? null)
  if (Array.isArray(a) || Array.isArray(b))
    return (
      Array.isArray(a) && Array.isArray(b) && a.length === b.length && a.every((item, i) => isEqualValue(item, b[i]))
    )
  const [left, right] = [a, b] as Record<string, unknown>[]
  return Object.keys({ ...a, ...b }).every((key) => isEqualValue(left[key], right[key]))
}
