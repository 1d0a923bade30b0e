import { ColumnBuilder } from '../../../columnar/builder.js'
import { formatValue } from '../../../columnar/formatting/format.js'
import type { Bound } from '../../../columnar/range.js'
import { type DataType, TICKS_PER_SECOND } from '../../../columnar/types.js'
import { truncateMax, truncateMin } from '../../encodings/min-max.js'
import type { ColumnStatistics } from '../messages.js'
import { getStorageType } from '../types.js'

/** Longer strings are recorded as bounds and not as the minimum and the maximum. */
export const MAX_BOUND_BYTES = 1024

/** The statistics of one column in a row group, a stripe or a file. */
export interface RunningStatistics {
  valueCount: number
  hasNull: boolean
  /** The number of true values, the bytes of strings or the sum of floats. */
  sum: number
  bounds?: [min: Bound, max: Bound]
}

export function createStatistics(): RunningStatistics {
  return { valueCount: 0, hasNull: false, sum: 0 }
}

/** A copy of enough of a long string to order it among others and to show that it is long. */
export function copyBound(value: Uint8Array): Bound {
  return value.slice(0, MAX_BOUND_BYTES + 1)
}

export function mergeStatistics(a: RunningStatistics, b: RunningStatistics): RunningStatistics {
  let bounds = a.bounds ?? b.bounds
  if (a.bounds !== undefined && b.bounds !== undefined) {
    const [[aMin, aMax], [bMin, bMax]] = [a.bounds, b.bounds]
    bounds = [isLess(bMin, aMin) ? bMin : aMin, isLess(aMax, bMax) ? bMax : aMax]
  }
  return { valueCount: a.valueCount + b.valueCount, hasNull: a.hasNull || b.hasNull, sum: a.sum + b.sum, bounds }
}

function isLess(a: Bound, b: Bound): boolean {
  return a instanceof Uint8Array ? Buffer.compare(a, b as Uint8Array) < 0 : a < b
}

export function createStatisticsMessage(type: DataType, statistics: RunningStatistics): ColumnStatistics {
  return {
    numberOfValues: statistics.valueCount,
    ...createTypedStatistics(type, statistics),
    hasNull: Number(statistics.hasNull),
  }
}

function createTypedStatistics(type: DataType, { valueCount, sum, bounds }: RunningStatistics): ColumnStatistics {
  const storageType = getStorageType(type)
  const [min, max] = (bounds ?? []) as (bigint | undefined)[]
  switch (storageType.kind) {
    case 'bool':
      return { boolean: { trueCount: [sum] } }
    case 'int':
      return { integer: { min, max } }
    case 'date':
      return { date: { min, max } }
    case 'float': {
      // Readers ignore the bounds when the sum is NaN, as it is when any value is.
      const [minValue, maxValue] = (bounds ?? (valueCount > 0 ? [Number.NaN, Number.NaN] : [])) as number[]
      return { double: { min: minValue, max: maxValue, sum } }
    }
    case 'decimal':
      return { decimal: { min: formatDecimal(storageType, min), max: formatDecimal(storageType, max) } }
    case 'timestamp': {
      const perMilli = BigInt(type.kind === 'timestamp' ? TICKS_PER_SECOND[type.unit] / 1000 : 1)
      const toMillis = (ticks?: bigint) => ticks && (ticks - (ticks < 0n ? perMilli - 1n : 0n)) / perMilli
      return { timestamp: { minUtc: toMillis(min), maxUtc: toMillis(max) } }
    }
    case 'string':
      return { string: { ...(bounds && createStringBounds(bounds as Uint8Array[])), sum: BigInt(sum) } }
    case 'binary':
      return { binary: { sum: BigInt(sum) } }
    default:
      return {}
  }
}

function formatDecimal(type: DataType, unscaled: bigint | undefined): string | undefined {
  if (unscaled === undefined) return undefined
  const builder = new ColumnBuilder(type)
  builder.appendBigInt(unscaled)
  return formatValue(builder.finish(), 0)
}

function createStringBounds([min, max]: Uint8Array[]): ColumnStatistics['string'] {
  return {
    ...(min.length > MAX_BOUND_BYTES ? { lowerBound: truncateMin(min, MAX_BOUND_BYTES, true) } : { min }),
    ...(max.length > MAX_BOUND_BYTES ? { upperBound: truncateMax(max, MAX_BOUND_BYTES, true) } : { max }),
  }
}
