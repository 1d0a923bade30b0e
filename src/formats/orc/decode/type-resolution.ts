// Two types are incomplete in a footer: a timestamp has no unit, and a decimal from Hive 0.11 has no scale.
import {
  type DataType,
  type Field,
  getChildFields,
  replaceChildFields,
  type TimeUnit,
} from '../../../columnar/types.js'
import { MarquetryError } from '../../../job/error.js'
import { MemoryPool } from '../../../kernels/memory-pool.js'
import { getInt64 } from '../../encodings/int64-array.js'
import { type ColumnStatistics, Kind, StreamKind } from '../messages.js'
import { MAX_PRECISION } from '../types.js'
import { MAX_READ_COUNT } from './column.js'
import type { FileTail } from './file-tail.js'
import type { IntegerRunDecoder } from './run-length.js'
import type { TypeNode } from './schema.js'
import { readStripeLayout, Stripe } from './stripe.js'
import { TimestampDecoder } from './timestamps.js'

/** The range of 64 bits of nanoseconds on either side of 1970, less some days of margin for time zones. */
const NANOSECOND_RANGE_MS = 9_223_000_000_000n

export async function resolveFields(tail: FileTail, nodes: TypeNode[], fields: Field[]): Promise<Field[]> {
  const resolved: Field[] = []
  for (const [index, field] of fields.entries()) {
    try {
      resolved.push({ ...field, type: await resolveType(tail, nodes[index], field.type) })
    } catch (cause) {
      const error = MarquetryError.from(cause)
      const column = error.column === undefined ? field.name : `${field.name}.${error.column}`
      throw new MarquetryError(error.code, error.reason, { file: error.file, column }, { cause })
    }
  }
  return resolved
}

async function resolveType(tail: FileTail, node: TypeNode, type: DataType): Promise<DataType> {
  if (type.kind === 'timestamp' && type.unit === 'ns' && !fitsNanoseconds(tail.footer.statistics?.[node.id])) {
    return { ...type, unit: await findFinestUnit(tail, node) }
  }
  if (type.kind === 'decimal' && node.kind === Kind.Decimal && !node.message.precision) {
    return { ...type, scale: await findMaxScale(tail, node) }
  }
  return replaceChildFields(type, await resolveFields(tail, node.children, getChildFields(type)))
}

function fitsNanoseconds(statistics: ColumnStatistics | undefined): boolean {
  if (statistics?.numberOfValues === 0) return true
  const { min, max, minUtc = min, maxUtc = max } = statistics?.timestamp ?? {}
  return minUtc !== undefined && maxUtc !== undefined && minUtc > -NANOSECOND_RANGE_MS && maxUtc < NANOSECOND_RANGE_MS
}

async function* openStripes(tail: FileTail, { id }: TypeNode): AsyncIterable<Stripe> {
  const pool = new MemoryPool()
  for (let index = 0; index < tail.stripes.length; index++) {
    try {
      yield await Stripe.open(tail, await readStripeLayout(tail, index), new Set([id]), pool)
    } finally {
      pool.release()
    }
  }
}

/** How many values to read next, until the stream ends. */
async function* peekCounts(decoder: IntegerRunDecoder): AsyncIterable<number> {
  for (let count = await decoder.peek(MAX_READ_COUNT); count > 0; count = await decoder.peek(MAX_READ_COUNT))
    yield count
}

async function findFinestUnit(tail: FileTail, node: TypeNode): Promise<TimeUnit> {
  let units: TimeUnit[] = ['ns', 'us', 'ms']
  for await (const stripe of openStripes(tail, node)) {
    const decoder = new TimestampDecoder(stripe, node.id, node.kind)
    const ticks = stripe.pool.floats(MAX_READ_COUNT)
    for await (const count of peekCounts(decoder.seconds)) {
      const storeTicks = await decoder.read(count)
      units = units.filter((unit) => storeTicks(unit, ticks.byteOffset))
    }
  }
  if (units.length > 0) return units[0]
  const reason = 'no unit holds all its timestamps: some lie outside the years 1677 to 2262 and some need nanoseconds'
  throw new MarquetryError('unsupported', reason)
}

async function findMaxScale(tail: FileTail, node: TypeNode): Promise<number> {
  let maxScale = 0
  for await (const stripe of openStripes(tail, node)) {
    const scales = stripe.openIntegers(node.id, StreamKind.Secondary, 'signed')
    for await (const count of peekCounts(scales)) {
      const pairs = scales.viewPairs(await scales.read(count), count)
      for (let index = 0; index < count; index++) maxScale = Math.max(maxScale, getInt64(pairs, index))
    }
  }
  return Math.min(maxScale, MAX_PRECISION)
}
