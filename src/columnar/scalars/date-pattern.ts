import { DateCursor, NANOSECOND_DIGITS } from './date-cursor.js'
import type { DateTimeParts } from './date-time.js'

const NUMERIC_FIELDS = [
  'year',
  'shortYear',
  'month',
  'day',
  'hour',
  'clockHour',
  'minute',
  'second',
  'fraction',
] as const

export type DateField = (typeof NUMERIC_FIELDS)[number] | 'monthName' | 'weekday' | 'meridiem' | 'offset'

/** `width` is a number's minimum digit count, a name's maximum length, or the length of the offset of UTC. */
export type PatternElement = { field: DateField; width: number } | { field: 'literal'; bytes: Uint8Array }

const FULL_NAME = Infinity
/** As in POSIX `strptime`, two-digit years from this one on are in the twentieth century. */
const PIVOT_YEAR = 69
const SHORTHANDS: Record<string, string> = { '%F': '%Y-%m-%d', '%T': '%H:%M:%S' }

/** Each field's tokens in Java's patterns and in strftime's, and the further ones that a lenient pattern may use. */
const TOKENS: [field: DateField, width: number, tokens: string, lenientTokens?: RegExp][] = [
  ['year', 4, 'yyyy %Y', /^[Yu]{4}$/],
  ['shortYear', 2, 'yy %y', /^[Yu]{2}$/],
  ['month', 2, 'MM %m'],
  ['month', 1, 'M %-m'],
  ['monthName', 3, 'MMM %b', /^(%h|mmmm?)$/],
  ['monthName', FULL_NAME, 'MMMM %B'],
  ['day', 2, 'dd %d', /^DD$/],
  ['day', 1, 'd %-d', /^(D|%-?e)$/],
  ['weekday', 3, 'E EEE %a', /^(E+|[dD]{3,4})$/],
  ['weekday', FULL_NAME, 'EEEE %A'],
  ['hour', 2, 'HH %H'],
  ['hour', 1, 'H %-H', /^%-?k$/],
  ['clockHour', 2, 'hh %I'],
  ['clockHour', 1, 'h %-I', /^%-?l$/],
  ['meridiem', 2, 'a %p', /^A$/],
  ['minute', 2, 'mm %M', /^(m|%-M)$/],
  ['second', 2, 'ss %S', /^(s|%-S)$/],
  ['fraction', 3, 'SSS %g', /^S+$/],
  ['fraction', 6, 'SSSSSS %f'],
  ['fraction', 9, 'SSSSSSSSS %n'],
  ['offset', 1, 'X XXX', /^(%Z|[XxZz]+)$/],
  ['offset', 5, 'Z %z'],
]

export interface DatePatternOptions {
  /** Also accepts the tokens of spreadsheets and Spark, fractions of any length, and `mm` for a missing month. */
  isLenient?: boolean
  createTokenError(token: string): Error
}

/** A date pattern in the style of `strftime` (`%d/%m/%Y`) or, if it has no `%`, of Java (`dd/MM/yyyy`). Names are English. */
export class DatePattern {
  readonly elements: PatternElement[]
  private readonly minDigitCounts: number[]
  private readonly isLenient: boolean
  private readonly cursor = new DateCursor()

  constructor(pattern: string, { isLenient = false, createTokenError }: DatePatternOptions) {
    this.isLenient = isLenient
    this.elements = tokenizePattern(pattern).map(({ text, isField }): PatternElement => {
      if (!isField) return { field: 'literal', bytes: Buffer.from(text) }
      const entry =
        TOKENS.find(([, , tokens]) => tokens.split(' ').includes(text)) ??
        TOKENS.find(([, , , lenientTokens]) => isLenient && lenientTokens?.test(text))
      if (entry === undefined) throw createTokenError(text)
      return { field: entry[0], width: entry[1] }
    })
    if (isLenient && !this.hasField('month', 'monthName') && this.hasField('minute'))
      this.elements[this.findField('minute')].field = 'month'
    // A number may omit leading zeros unless it adjoins another.
    const isNumeric = (index: number) => NUMERIC_FIELDS.some((field) => field === this.elements[index]?.field)
    this.minDigitCounts = this.elements.map((element, index) =>
      isNumeric(index + 1) ? 2 : isNumeric(index - 1) && element.field !== 'literal' ? element.width : 1,
    )
  }

  /** The index of the first element that is one of `fields`, or -1. */
  findField(...fields: DateField[]): number {
    return this.elements.findIndex(({ field }) => field !== 'literal' && fields.includes(field))
  }

  hasField(...fields: DateField[]): boolean {
    return this.findField(...fields) >= 0
  }

  /** Reads all of `bytes[start, end)` into `time`, or returns false. A missing month or day is the first. */
  parse(bytes: Uint8Array, start: number, end: number, time: DateTimeParts): boolean {
    const { cursor, elements, minDigitCounts } = this
    cursor.open(bytes, start, end)
    cursor.month = cursor.day = 1
    for (let index = 0; index < elements.length; index++)
      if (!this.readElement(elements[index], minDigitCounts[index])) return false
    // For inference, the year 0000 marks a missing date.
    return cursor.finish(time, this.isLenient ? 1 : 0)
  }

  private readElement(element: PatternElement, minDigits: number): boolean {
    const { cursor } = this
    switch (element.field) {
      case 'literal':
        for (let index = 0; index < element.bytes.length; index++) if (!cursor.skip(element.bytes[index])) return false
        return true
      case 'monthName':
        cursor.month = cursor.readMonthName()
        return cursor.month > 0
      case 'weekday':
        return cursor.readWeekday()
      case 'fraction':
        return cursor.readFraction(this.isLenient ? NANOSECOND_DIGITS : element.width)
      case 'meridiem':
        return cursor.readMeridiem()
      case 'offset':
        return cursor.readUtcName() || cursor.readOffset()
      case 'year':
        cursor.year = cursor.readNumber(4, 4)
        return cursor.year >= 0
      case 'shortYear': {
        const year = cursor.readNumber(2, 2)
        cursor.year = year + (year < PIVOT_YEAR ? 2000 : 1900)
        return year >= 0
      }
      default: {
        const value = cursor.readNumber(minDigits, 2)
        cursor[element.field === 'clockHour' ? 'hour' : element.field] = value
        return value >= 0
      }
    }
  }
}

function tokenizePattern(pattern: string): { text: string; isField: boolean }[] {
  if (pattern.includes('%')) {
    return (pattern.match(/%-?.?|[^%]+/gs) ?? []).flatMap((token) => {
      if (Object.hasOwn(SHORTHANDS, token)) return tokenizePattern(SHORTHANDS[token])
      return token === '%%' ? { text: '%', isField: false } : { text: token, isField: token[0] === '%' }
    })
  }
  return (pattern.match(/'[^']*'|([a-zA-Z])\1*|./gsu) ?? []).map((token) => ({
    text: token.replace(/^'(.*)'$/s, '$1') || "'",
    isField: /^[a-zA-SU-Z]/.test(token),
  }))
}
