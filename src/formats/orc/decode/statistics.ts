import { ColumnBuilder } from '../../../columnar/builder.js'
import { appendParsed } from '../../../columnar/parsing/parse-text.js'
import type { Bound, ColumnRange } from '../../../columnar/range.js'
import { SECONDS_PER_DAY } from '../../../columnar/scalars/date-time.js'
import { type DataType, TICKS_PER_SECOND } from '../../../columnar/types.js'
import { GREGORIAN_START } from '../../encodings/calendar.js'
import { type ColumnStatistics, Kind, WriterId, WriterVersion } from '../messages.js'
import type { FileTail } from './file-tail.js'

type Bounds = { min?: Bound; max?: Bound }

const MS_PER_DAY = BigInt(SECONDS_PER_DAY * 1000)
/** Other writers' bounds may be rounded either way, and their last second before 1970 reads a second late. */
const INSTANT_MARGIN_MS = 2000n

/** The range that a stripe's statistics guarantee, without whatever some writer is known to get wrong. */
export function getColumnRange(
  tail: FileTail,
  kind: number,
  type: DataType,
  statistics: ColumnStatistics,
  rowCount: number,
): ColumnRange {
  const { numberOfValues, hasNull } = statistics
  if (numberOfValues === 0 && hasNull) return { hasValues: false }
  if (!numberOfValues) return {}
  const { min, max } = getBounds(tail, kind, type, statistics)
  const isOrdered = typeof min !== 'bigint' || typeof max !== 'bigint' || min <= max
  return { ...(isOrdered && { min, max }), hasNulls: numberOfValues !== rowCount || Boolean(hasNull) }
}

function getBounds(tail: FileTail, kind: number, type: DataType, statistics: ColumnStatistics): Bounds {
  const isFixedIn = (version: number) => tail.writer !== WriterId.Java || tail.writerVersion >= version
  switch (kind) {
    case Kind.Boolean: {
      const trueCount = statistics.boolean?.trueCount?.[0]
      return trueCount === undefined ? {} : { min: trueCount === statistics.numberOfValues, max: trueCount > 0 }
    }
    case Kind.Byte:
    case Kind.Short:
    case Kind.Int:
    case Kind.Long:
      return statistics.integer ?? {}
    case Kind.Float:
    case Kind.Double: {
      // A NaN can freeze the bounds, and shows in the sum.
      const { min, max, sum } = statistics.double ?? {}
      return [min, max, sum].some((value) => value === undefined || Number.isNaN(value)) ? {} : { min, max }
    }
    case Kind.String:
    case Kind.Varchar: {
      const { lowerBound, upperBound, min = lowerBound, max = upperBound } = statistics.string ?? {}
      return type.kind === 'string' && isFixedIn(WriterVersion.StringStatistics) ? { min, max } : {}
    }
    case Kind.Decimal: {
      const { min, max } = statistics.decimal ?? {}
      return isFixedIn(WriterVersion.DecimalStatistics)
        ? { min: parseUnscaled(min, type), max: parseUnscaled(max, type) }
        : {}
    }
    case Kind.Date:
      return tail.isHybridCalendar && (statistics.date?.min ?? GREGORIAN_START - 1) < GREGORIAN_START
        ? {}
        : (statistics.date ?? {})
    case Kind.Timestamp:
    case Kind.TimestampInstant:
      return isFixedIn(WriterVersion.UtcStatistics) ? getTimestampBounds(tail, kind, type, statistics) : {}
    default:
      return {}
  }
}

function parseUnscaled(text: string | undefined, type: DataType): bigint | undefined {
  const bytes = Buffer.from(text ?? '')
  const builder = new ColumnBuilder(type)
  return appendParsed(builder, bytes, 0, bytes.length) ? builder.finish().getBigInt(0) : undefined
}

function getTimestampBounds(tail: FileTail, kind: number, type: DataType, statistics: ColumnStatistics): Bounds {
  const { minUtc, maxUtc } = statistics.timestamp ?? {}
  if (type.kind !== 'timestamp' || minUtc === undefined || maxUtc === undefined) return {}
  // Writers disagree on whether the bounds of a wall-clock time are in their own zone.
  const foreignMargin = kind === Kind.Timestamp ? MS_PER_DAY : INSTANT_MARGIN_MS
  const margin = tail.writer === WriterId.Marquetry ? 0n : foreignMargin
  if (tail.isHybridCalendar && minUtc - margin < BigInt(GREGORIAN_START) * MS_PER_DAY) return {}
  const perMilli = BigInt(TICKS_PER_SECOND[type.unit] / 1000)
  return { min: (minUtc - margin) * perMilli, max: (maxUtc + margin + 1n) * perMilli - 1n }
}
