import { COLON, COMMA, MINUS, POINT, SLASH, SPACE, UPPER_T } from '../columnar/ascii.js'
import { DateCursor } from '../columnar/scalars/date-cursor.js'
import type { DateTimeParts } from '../columnar/scalars/date-time.js'
import { CsvTimeFlag } from './csv-statistics.js'

export type DateOrder = 'day-first' | 'month-first'

const ORDINALS = ['st', 'nd', 'rd', 'th']

const cursor = new DateCursor()

/**
 * Parses a date in a locale's notation, with or without a time, into `time`. Returns its `CsvTimeFlag` flags, or 0 if it is
 * none. A date that may have either the day or the month first is read in `order`.
 */
export function parseLocaleDate(
  bytes: Uint8Array,
  start: number,
  end: number,
  order: DateOrder | null,
  time: DateTimeParts,
): number {
  cursor.open(bytes, start, end)
  if (cursor.readWeekday()) skipSeparators()
  const first = cursor.readNumber(1, 4)
  let flags = 0
  if (first < 0) flags = readMonthAndDay()
  else if (cursor.digitCount === 4) flags = readYearFirst(first)
  else if (cursor.digitCount <= 2) flags = readYearLast(first, order)
  return flags !== 0 && (cursor.position === end || readTime()) && cursor.finish(time) ? flags : 0
}

function skipSeparators(): void {
  cursor.skip(POINT)
  if (!cursor.skip(COMMA) && !cursor.skip(MINUS)) cursor.skip(SLASH)
  while (cursor.skip(SPACE));
}

function getSeparatorFlag(separator: number): number {
  if (separator === SLASH) return CsvTimeFlag.Slash
  if (separator === POINT) return CsvTimeFlag.Dot
  return separator === MINUS ? CsvTimeFlag.Dash : 0
}

/** Beyond these years, digits between dashes or dots are more likely a code. */
function isLikelyYear(year: number): boolean {
  return (year >= 1700 && year <= 2200) || year === 9999
}

function readYear(): number {
  const year = cursor.readNumber(2, 4)
  if (year < 0 || cursor.digitCount === 3) return 0
  // Any leap century serves, since such a column stays text.
  cursor.year = cursor.digitCount === 2 ? 2000 + year : year
  return cursor.digitCount === 2 ? CsvTimeFlag.Localized | CsvTimeFlag.ShortYear : CsvTimeFlag.Localized
}

/** `Jul 4, 2031` */
function readMonthAndDay(): number {
  cursor.month = cursor.readMonthName()
  if (cursor.month < 0) return 0
  skipSeparators()
  cursor.day = cursor.readNumber(1, 2)
  cursor.readWord(ORDINALS)
  const dayEnd = cursor.position
  skipSeparators()
  return cursor.position > dayEnd ? readYear() : 0
}

/** `2031/7/4` or `2031-Jul-04`. With dots it takes two digits, since `2031.7.4` is a common form of version. */
function readYearFirst(year: number): number {
  const separator = cursor.peek()
  if (getSeparatorFlag(separator) === 0 || !isLikelyYear(year)) return 0
  cursor.position++
  const minDigits = separator === POINT ? 2 : 1
  cursor.year = year
  cursor.month = cursor.readNumber(minDigits, 2)
  if (cursor.month < 0) cursor.month = cursor.readMonthName()
  if (!cursor.skip(separator)) return 0
  cursor.day = cursor.readNumber(minDigits, 2)
  return CsvTimeFlag.Localized
}

/** `4/7/2031`, `04.07.2031` or `4th July 2031` */
function readYearLast(first: number, order: DateOrder | null): number {
  const { position, digitCount } = cursor
  const separator = cursor.peek()
  const separatorFlag = getSeparatorFlag(separator)
  const second = separatorFlag !== 0 && cursor.skip(separator) ? cursor.readNumber(1, 2) : -1
  if (second < 0) {
    cursor.position = position
    cursor.readWord(ORDINALS)
    skipSeparators()
    cursor.day = first
    cursor.month = cursor.readMonthName()
    skipSeparators()
    return readYear()
  }
  const isZeroPadded = digitCount === 2 && cursor.digitCount === 2
  const flags = cursor.skip(separator) ? readYear() : 0
  if (flags === 0) return 0
  if (separator !== SLASH && (flags & CsvTimeFlag.ShortYear ? !isZeroPadded : !isLikelyYear(cursor.year))) return 0
  const isDayFirst = first > 12 || (second <= 12 && order !== 'month-first')
  cursor.day = isDayFirst ? first : second
  cursor.month = isDayFirst ? second : first
  if (first === second) return flags
  if (first > 12) return flags | separatorFlag | CsvTimeFlag.DayFirst
  return flags | separatorFlag | (second > 12 ? CsvTimeFlag.MonthFirst : CsvTimeFlag.EitherFirst)
}

/** ` 9:05`, `, 9:05:30.25 PM` or ` 21:05:30 UTC` */
function readTime(): boolean {
  const dateEnd = cursor.position
  if (!cursor.skip(UPPER_T)) cursor.skip(COMMA)
  while (cursor.skip(SPACE));
  if (cursor.position === dateEnd) return false
  cursor.hour = cursor.readNumber(1, 2)
  if (cursor.hour < 0 || !cursor.skip(COLON)) return false
  cursor.minute = cursor.readNumber(2, 2)
  if (cursor.skip(COLON)) {
    cursor.second = cursor.readNumber(2, 2)
    if ((cursor.skip(POINT) || cursor.skip(COMMA)) && !cursor.readFraction()) return false
  }
  if (cursor.position === cursor.end) return true
  cursor.skip(SPACE)
  if (cursor.readMeridiem()) cursor.skip(SPACE)
  cursor.readUtcName()
  return true
}
