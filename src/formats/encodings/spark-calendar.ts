// Spark before version 3, and later in its legacy mode, counts old dates in the Julian calendar.
import { type Column, Layout } from '../../columnar/column.js'
import { TICKS_PER_SECOND } from '../../columnar/types.js'
import { GREGORIAN_START, rebaseJulianDays, rebaseJulianTicks } from './calendar.js'

export const SPARK_PREFIX = 'org.apache.spark.'
const SECONDS_PER_DAY = 86_400

const VERSION_KEY = `${SPARK_PREFIX}version`
const LEGACY_PREFIX = `${SPARK_PREFIX}legacy`

/** INT96 times stayed Julian until Spark 3.1, and have their own metadata key. */
export function usesJulianCalendar(metadata: Map<string, string>, isInt96 = false): boolean {
  const version = metadata.get(VERSION_KEY) ?? ''
  if (isInt96) return metadata.has(`${LEGACY_PREFIX}INT96`) || /^([12]|3\.0)\./.test(version)
  return metadata.has(`${LEGACY_PREFIX}DateTime`) || /^[12]\./.test(version)
}

/** Whether this entry would make a reader rebase dates, and so must not be passed on with rebased ones. */
export function isJulianMarker(key: string, value: string): boolean {
  return usesJulianCalendar(new Map([[key, value]]), true) || key.startsWith(LEGACY_PREFIX)
}

/** Moves the dates and UTC timestamps in a column to the proleptic Gregorian calendar, in place. */
export function rebaseColumn(column: Column): void {
  const { type, ints, length } = column
  if (column.layout !== Layout.Ints) column.children.forEach(rebaseColumn)
  else if (type.kind === 'date') {
    for (let row = 0; row < length; row++) ints[row] = rebaseJulianDays(ints[row])
  } else if (type.kind === 'timestamp' && type.utc) {
    const ticksPerDay = TICKS_PER_SECOND[type.unit] * SECONDS_PER_DAY
    const ticks = new BigInt64Array(ints.buffer, ints.byteOffset, length)
    for (let row = 0; row < length; row++) {
      if (column.getNumber(row) > GREGORIAN_START * ticksPerDay) continue
      ticks[row] = rebaseJulianTicks(ticks[row], BigInt(ticksPerDay))
    }
  }
}
